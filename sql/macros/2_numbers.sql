-- Numbers, as exact digits and a power of ten. Nothing here rounds.

-- Groups of three, or the Indian twos, ahead of an optional fraction.
CREATE MACRO is_figure(figure, separator, mark) AS regexp_full_match(
    figure,
    '(?:\d*|[1-9]\d{0,2}(?:[ ''' || separator || ']\d{3})+|[1-9]\d?(?:[' || separator || ']\d\d)+[' || separator || ']\d{3})'
        || '(?:[' || mark || ']\d+)?'
);

-- What a figure says about the decimal mark: 0 nothing, 1 a point, 2 a comma; 3 (1,234) and 4 (1.234) read both ways.
CREATE MACRO decimal_mark(figure) AS CASE
    WHEN regexp_full_match(figure, '[1-9]\d{0,2},\d{3}') THEN 3
    WHEN regexp_full_match(figure, '[1-9]\d{0,2}\.\d{3}') THEN 4
    WHEN is_figure(figure, ',', '.') THEN regexp_matches(figure, '[.,]')::INT
    WHEN is_figure(figure, '.', ',') THEN 2
END;

CREATE MACRO number_parts(folded, currencies, multipliers) AS regexp_extract(
    folded,
    '^(\()? *([-+]|[cd]r|[借贷]|[收存]入|支出)? *(' || currencies || ')? *([-+(])? *(\d(?:[\d,.'' ]*\d)?|[.,]\d+)(?:e(-\d\d?))?(?:\.|,-)? *'
        || '\(?(' || multipliers || ')? *(/?' || currencies || '|[%‰])?\)? *'
        || '(?:([-+]|[cd]r?|[借贷])\.?|\(([cd]r|[借贷]|[收存]入|支出)\))? *(' || currencies || ')?'
        || ' *(\([^()]*\pL\pL[^()]*\))? *([*#†‡①-⑳¹²³⁴-⁹⁽⁾]+|\[\w{1,8}(?: \d+)?\]|\((?:\d\d?|[a-z])\)|[aefprsu])?$',
    ['bracket', 'lead', 'before', 'inner', 'figure', 'exponent', 'multiplier', 'after', 'trail', 'side', 'last', 'note',
     'footnote']
);

-- `digits` is null where the cell is not one number. 1,234 and 1.234 are given as a decimal point would have them.
CREATE MACRO read_numbers(cells, currencies, multipliers) AS TABLE
WITH folded AS (SELECT fold(unguard(cell)) AS text FROM query_table(cells)),
parts AS (SELECT text, unnest(number_parts(text, currencies, multipliers)) FROM folded),
marked AS (SELECT *, decimal_mark(figure) AS mark, lead || "inner" || trail || side AS signs FROM parts),
split AS (
    SELECT *, split_part(figure, if(mark = 2, ',', '.'), 1) AS whole, split_part(figure, if(mark = 2, ',', '.'), 2) AS printed
    FROM marked
),
-- Database exports pad fractions with more zeros than 64 bits hold.
trimmed AS (SELECT *, if(length(figure) > 18, rtrim(printed, '0'), printed) AS fraction FROM split)
SELECT
    CASE WHEN figure <> '' AND mark IS NOT NULL
          AND regexp_full_match(signs, '|[-+(]|[cd]r?|[借贷]|[收存]入|支出')
          AND length(replace(text, '(', '')) = length(replace(text, ')', ''))
          AND NOT regexp_matches(note, '^\([十百千万亿]|thousand|illion')
         THEN try_cast(regexp_replace(whole, '\D', '', 'g') || fraction AS DECIMAL(18, 0))::BIGINT
              * if(bracket = '(' OR signs IN ('-', '('), -1, 1)
    END AS digits,
    coalesce(try_cast(exponent AS INT), 0) - length(fraction) AS power,
    mark,
    signs,
    multiplier,
    before || after || "last" AS symbol,
    regexp_matches(whole, '^0\d') AS padded,
    note <> '' OR trail = '+' AS noted,
    footnote <> '' AS footnoted
FROM trimmed;

-- Whole seconds of 1:02:03, 02:03, 1小时2分3秒, 1h 2m 3s or 2'03". A bare number counts in `unit_seconds`.
CREATE MACRO read_durations(cells, unit_seconds) AS TABLE
WITH folded AS (SELECT replace(fold(cell), ' ', '') AS text FROM query_table(cells)),
parts AS (
    SELECT text, regexp_extract(
        regexp_replace(regexp_replace(text, '^(\d+):([0-5]\d):([0-5]\d)$', '\1h\2m\3s'), '^(\d+):([0-5]\d)$', '\1m\2s'),
        '^(?:(\d{1,5})(?:天|d|days?))?(?:(\d{1,6})(?:个?小?[时時]|h|hrs?|hours?))?'
            || '(?:(\d{1,8}(?:\.\d{1,3})?)(?:分[钟鐘]?|m|mins?|minutes?|[''′]))?(?:(\d{1,9})(?:秒钟?|s|secs?|seconds?|["″]|'''')?)?$',
        ['d', 'h', 'm', 's']
    ) AS span FROM folded
),
summed AS (
    SELECT CASE
        WHEN regexp_full_match(text, '(?:\d{1,9}|\d{1,3}(?:,\d{3}){1,2})(?:\.\d{1,6})?')
            THEN replace(text, ',', '')::DECIMAL(28, 6) * unit_seconds
        WHEN span.d || span.h || span.m || span.s <> ''
            THEN ('0' || span.d)::BIGINT * 86400 + ('0' || span.h)::BIGINT * 3600
                 + ('0' || span.m)::DECIMAL(18, 3) * 60 + ('0' || span.s)::BIGINT
    END AS seconds FROM parts
)
SELECT if(seconds = floor(seconds), seconds::BIGINT, NULL) AS seconds FROM summed;
