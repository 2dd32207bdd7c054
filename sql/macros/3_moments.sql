-- Dates and times, as the wall clock showed them.

-- The usual spellings, year first. The pattern keeps out what a cast would also take, such as `epoch` or an offset.
CREATE MACRO plain_moment(cell) AS CASE
    WHEN regexp_full_match(cell, '(?:19|20)\d\d[-/]\d\d?[-/]\d\d?(?:[ T](?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6})?)?)?')
    THEN try_cast(cell AS TIMESTAMP)
    WHEN regexp_full_match(cell, '(?:19|20)\d{6} \d\d:\d\d:\d\d') THEN try_strptime(cell, '%Y%m%d %H:%M:%S')
    WHEN regexp_full_match(cell, '(?:19|20)\d{12}') THEN try_strptime(cell, '%Y%m%d%H%M%S')
END;

CREATE MACRO time_span(first, last) AS date_diff('second', plain_moment(first), plain_moment(last))::VARCHAR;

CREATE MACRO clock_parts(folded) AS regexp_extract(
    regexp_replace(folded, '^(\d\d)(\d\d)(\d\d)(\d{3}|\d{6})?$', '\1:\2:\3.\4'),
    '^(上午|下午|凌晨|早上|晚上)? *(\d\d?)[:.时時点h-](\d\d?)(?:[:.分-](?:(\d\d?)秒?(?:[.,: ](\d{0,6})\d{0,3})?)?)? *(?:([ap])\.?m\.?)?'
        || ' *((?:z|utc|gmt|[a-z]{1,2}[sd]?t)? *(?:[-+]\d\d:?(?:\d\d)?)?|\[[-+]?\d\d?:[a-z]+\])$',
    ['period', 'hour', 'minute', 'second', 'fraction', 'half', 'zone']
);

-- Microseconds since midnight.
CREATE MACRO clock_micros(clock) AS try(epoch_us(make_time(
    CASE WHEN clock.half = 'p' OR clock.period IN ('下午', '晚上') THEN clock.hour::INT % 12 + 12
         WHEN (clock.half = 'a' OR clock.period <> '') AND clock.hour = '12' THEN 0
         ELSE clock.hour::INT END,
    clock.minute::INT,
    ('0' || clock.second)::INT
)) + rpad(clock.fraction, 6, '0')::INT);

CREATE MACRO day_fraction_micros(fraction) AS round(try_cast(fraction AS DOUBLE) * 86400)::BIGINT * 1000000;

-- A time that was stored as a number has lost its leading zeros, or is a fraction of a day.
CREATE MACRO read_clocks(cells) AS TABLE
WITH folded AS (SELECT regexp_replace(fold(unguard(cell)), '^(?:1899-12-3[01]|1900-01-0[01]) ', '') AS text FROM query_table(cells)),
parts AS (SELECT text, clock_parts(if(regexp_full_match(text, '\d{1,5}'), lpad(text, 6, '0'), text)) AS clock FROM folded)
SELECT
    if(regexp_full_match(text, '0\.\d{3,}'), day_fraction_micros(text), clock_micros(clock)) AS micros,
    if(regexp_full_match(text, '\d{1,4}'), try_cast(text AS INT), NULL) AS short,
    clock.zone <> '' AS zoned
FROM parts;

-- Two digits of a year are read as POSIX reads them.
CREATE MACRO day_of(year, month, day) AS CASE WHEN length(day) <= 2 AND regexp_full_match(year, '\d\d|(?:1[89]|2[01])\d\d|9999')
    THEN try_cast(if(length(year) = 4, '', if(year < '69', '20', '19')) || year || '-' || month || '-' || day AS DATE)::TIMESTAMP
END;

-- Each cell under the three orders; one that spells out its order gives the same moment under all of them.
-- `months` maps a month's name to its number. A date with no year is put in 1804, a leap year.
CREATE MACRO read_moments(cells, months, weekdays) AS TABLE
WITH folded AS (
    SELECT trim(regexp_replace(regexp_replace(fold(unguard(cell)), weekdays, ' '), '(\d)(?:st|nd|rd|th)\b', '\1'), ' ,') AS text
    FROM query_table(cells)
),
spread AS (
    SELECT text, CASE
        WHEN regexp_matches(text, '^(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6}|\d{9})?(?:\D|$)')
            THEN regexp_replace(regexp_replace(text, '^(\d{8})[ t]?(\d\d)(\d\d)$', '\1 \2:\3'), '^(\d{4})(\d\d)(\d\d)[ t_-]*', '\1-\2-\3 ')
        -- Taiwan counts years from 1912. With dots or dashes, 113-03-04 is as likely a code.
        WHEN regexp_matches(text, '^(?:民[国國] ?\d{2,3} ?[年/.]|1[0-4]\d(?:年|/\d\d/\d\d))')
            THEN (regexp_extract(text, '\d+')::INT + 1911) || regexp_replace(text, '^\D*\d+', '')
        WHEN regexp_full_match(text, '\d+') THEN regexp_replace(text, '^(\d\d)(\d\d)(\d\d|\d{4})?$', '\1-\2-\3')
        ELSE regexp_replace(regexp_replace(text, '^(\d\d?[a-z]{3})(\d)', '\1 \2'), '^(\d{4}-\d\d-\d\d)(\d\d:)', '\1 \2')
    END AS spelled FROM folded
),
parts AS (
    SELECT text, unnest(regexp_extract(
        rtrim(spelled),
        '^(\d{1,4}|[a-zà-ÿ]{3,10}) *([-/.年月 ]?) *(\d\d?|[a-zà-ÿ]{3,10})(?:[-/.,月'' ]+(\d{4}|\d\d?))?[-.日号]?(?:(?:[ t,_-]+|\b)(\d.*|\p{Han}.*))?$',
        ['a', 'separator', 'b', 'c', 'rest']
    )) FROM spread
),
named AS (
    SELECT *, clock_parts(trim(rest)) AS clock,
        months[a] AS first_month, months[b] AS second_month,
        if(c = '', '1804', c) AS year,
        regexp_full_match(text, '[2-6]\d{4}(?:\.\d+)?') AS serial
    FROM parts
),
days AS (
    SELECT *, to_microseconds(if(rest = '' OR serial, 0, clock_micros(clock))) AS since_midnight,
        NOT serial AND separator IN ('-', '/', '.', ' ') AND length(a) <= 2 AND regexp_matches(b, '\d') AS open,
        CASE
            WHEN serial THEN TIMESTAMP '1899-12-30' + to_microseconds(day_fraction_micros(text))
            WHEN first_month IS NOT NULL THEN day_of(year, first_month, b)
            WHEN second_month IS NOT NULL THEN if(length(a) = 4, day_of(a, second_month, c), day_of(year, second_month, a))
            WHEN separator = '月' THEN day_of(year, a, b)
            WHEN separator <> '' THEN day_of(a, b, c)
        END AS stated
    FROM named
)
SELECT
    epoch_us(if(open AND c = '', day_of(year, a, b), stated) + since_midnight) AS ymd,
    epoch_us(if(open, day_of(year, b, a), stated) + since_midnight) AS dmy,
    epoch_us(if(open, day_of(year, a, b), stated) + since_midnight) AS mdy,
    open,
    c = '' AND NOT serial AS yearless,
    regexp_full_match(text, '\d+(?:\.\d+)?') AS bare,
    clock.zone <> '' AS zoned
FROM days;
