-- Text to text. The files are run in the order of their names, and later ones build on this.

-- Half width and lower case, with one kind of space, minus and apostrophe. Not NFKC, which makes 12³ into 123.
-- `translate` is slow, so plain ASCII goes round it.
CREATE MACRO fold(cell) AS trim(lower(if(regexp_full_match(cell, '[ -~]*'), cell, translate(
    cell,
    '０１２３４５６７８９．，－＋（）％：／＊￥＄−–—‐’萬億圓' || chr(12288) || chr(160) || chr(8239) || chr(8201) || chr(9) || chr(10)
        || chr(13) || chr(8203) || chr(8206) || chr(8207) || chr(65279),
    '0123456789.,-+()%:/*¥$----''万亿元       '
))));

-- Exports guard long numbers from spreadsheet programs as '123, `123 or ="123".
CREATE MACRO unguard(cell) AS regexp_replace(cell, '^(?:=?"|[''`])\s*(.*?)\s*["'']?$', '\1');

CREATE MACRO trim_text(cell, characters) AS nullif(trim(cell, characters), '');

CREATE MACRO remove_space(cell) AS nullif(regexp_replace(cell, '[\s\pZ]+', '', 'g'), '');

CREATE MACRO str_replace(cell, old, new) AS nullif(replace(cell, old, new), '');

CREATE MACRO merge_col(cells, separator) AS nullif(array_to_string(cells, separator), '');

CREATE MACRO extract_n(cell, n) AS nullif(regexp_extract_all(cell, '\d+(?:[.,]\d+)*')[n], '');

CREATE MACRO pos_neg(cell) AS
    CASE WHEN regexp_matches(fold(cell), '^\D*[-(]|-$') THEN '-' WHEN regexp_matches(cell, '\pN') THEN '+' ELSE cell END;

CREATE MACRO from_hex_text(cell) AS
    coalesce(try_cast('0x' || regexp_extract(cell, '(?i)^(?:0x)?([0-9a-f]+)h?$', 1) AS UBIGINT)::VARCHAR, cell);

-- An account beside a name: an e-mail address, an IBAN, or six or more digits, some perhaps masked.
CREATE MACRO account_pattern() AS
    '[A-Za-z0-9._*+-]+@[A-Za-z0-9.-]+|\b[A-Z]{2}\d\d[A-Z0-9]{11,30}\b|\d{4}(?: [\d*]{4}){2,}(?: \d{1,3})?|\d[\d*-]{4,}\d';

CREATE MACRO account_part(cell) AS nullif(regexp_extract(cell, account_pattern()), '');

-- Either of the two may be the one in brackets.
CREATE MACRO name_part(cell) AS nullif(regexp_replace(
    trim(regexp_replace(cell, '[(（\[]?(?:' || account_pattern() || ')[)）\]]?', ''), ' /|,，;；:：-' || chr(10)),
    '^[(（]((?:[^()（）]|[(（][^()（）]*[)）])*)[)）]$', '\1'
), '');

CREATE MACRO currency_part(cell) AS nullif(regexp_extract(cell, '[\pL\p{Sc}]+'), '');

-- Digits that are printed in groups, or stored as 123.0, are one number.
CREATE MACRO identifier(cell) AS nullif(
    CASE WHEN regexp_full_match(unguard(cell), '[\d*０-９][\d*０-９\s\pZ]*(?:\.0)?')
         THEN regexp_replace(fold(unguard(cell)), ' |\.0$', '', 'g')
         ELSE unguard(cell) END,
    ''
);
