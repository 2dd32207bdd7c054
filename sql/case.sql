-- The tables that every case file has. Business tables and ai_t<n> are made from their templates, on first use.

CREATE TABLE ai_format (version INTEGER NOT NULL);

-- Committed together with a job's rows, so it is the truth about the job: the metadata catches up from here.
CREATE TABLE ai_receipt (
    job_id BIGINT PRIMARY KEY,
    status VARCHAR NOT NULL, -- SUCCESS, SKIP, SUPERSEDED or REVERTED
    table_name VARCHAR,
    rows_loaded BIGINT NOT NULL,
    rows_rejected BIGINT NOT NULL,
    rows_set_aside BIGINT NOT NULL,
    last_id BIGINT NOT NULL, -- the highest row id handed out so far
    create_time TIMESTAMP NOT NULL
);

-- Source rows that are not in a table: titles, headers, totals, notes, and (role 'rejected') unreadable records.
CREATE TABLE ai_set_aside (
    ai_job_id BIGINT NOT NULL,
    file_id BIGINT NOT NULL,
    sheet_id BIGINT NOT NULL,
    row_no INTEGER NOT NULL,
    role VARCHAR NOT NULL,
    reason VARCHAR,
    cells JSON
);

CREATE TABLE govern_tree (
    id BIGINT NOT NULL,
    pid BIGINT NOT NULL,
    type VARCHAR NOT NULL,
    tableNameEn VARCHAR NOT NULL,
    tableNameCn VARCHAR NOT NULL,
    dataCount BIGINT NOT NULL
);
