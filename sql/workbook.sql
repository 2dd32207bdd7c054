-- The XML of one cell of an xlsx sheet, at a place such as 'B7'. A null gives no cell.

-- XML cannot hold control characters. A workbook spells them _xHHHH_, so text that looks like that is escaped too.
CREATE TEMP MACRO spelled(text) AS array_to_string(
    list_transform(
        string_split(regexp_replace(text, '_(x[0-9A-Fa-f]{4})', '_x005F_\1', 'g'), ''),
        lambda one: CASE
            WHEN regexp_matches(one, '[\x00-\x08\x0B-\x1F\x{FFFE}\x{FFFF}]') THEN printf('_x%04X_', unicode(one))
            ELSE one
        END
    ),
    ''
);

CREATE TEMP MACRO escaped(text) AS replace(replace(replace(text, '&', '&amp;'), '<', '&lt;'), '>', '&gt;');

-- Spelling takes a text apart, so it is kept for the few that need it.
CREATE TEMP MACRO text_cell(place, text) AS '<c r="' || place || '" t="inlineStr"><is>' || CASE
    WHEN NOT regexp_matches(text, '[\x00-\x1F\x{FFFE}\x{FFFF}&<>]|_x|^ | $') THEN '<t>' || text
    WHEN regexp_matches(text, '[\x00-\x08\x0B-\x1F\x{FFFE}\x{FFFF}]|_x')
        THEN '<t xml:space="preserve">' || spelled(escaped(text))
    ELSE '<t xml:space="preserve">' || escaped(text)
END || '</t></is></c>';

-- A spreadsheet program keeps 15 digits of a number.
CREATE TEMP MACRO number_cell(place, digits) AS CASE
    WHEN strlen(digits) <= 15 OR strlen(trim(replace(digits, '.', ''), '-0')) <= 15
        THEN '<c r="' || place || '"><v>' || digits || '</v></c>'
    ELSE text_cell(place, digits)
END;

-- Spreadsheet programs agree on the numbers of days only from March 1900.
CREATE TEMP MACRO date_cell(place, moment, style) AS CASE
    WHEN moment >= DATE '1900-03-01'
        THEN '<c r="' || place || '" s="' || style || '"><v>' || (epoch(moment) / 86400 + 25569) || '</v></c>'
    ELSE text_cell(place, moment::TEXT)
END;
