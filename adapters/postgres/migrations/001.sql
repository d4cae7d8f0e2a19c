-- Values and entries are bytea, because jsonb reorders keys and refuses \u0000.
CREATE TABLE records (
    collection text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    value      bytea  NOT NULL,
    version    bigint NOT NULL,
    created    bigint NOT NULL,
    tx         xid8   NOT NULL DEFAULT pg_current_xact_id(),
    PRIMARY KEY (collection, id)
);
CREATE SEQUENCE creations;
CREATE INDEX ON records (collection, created);
CREATE INDEX ON records (collection, tx);

CREATE TABLE deletions (
    collection text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    tx         xid8 NOT NULL DEFAULT pg_current_xact_id(),
    at         timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON deletions (collection, tx);
CREATE INDEX ON deletions (at);

-- A crash or a failover empties this table. Either may hand out transaction
-- ids a second time, so cursors from before must not be trusted.
CREATE UNLOGGED TABLE incarnation (
    one boolean PRIMARY KEY DEFAULT true,
    id  uuid NOT NULL DEFAULT gen_random_uuid()
);

-- Appends queue on their log's row here, so positions rise in commit order.
CREATE TABLE logs (
    collection text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    key        bigint GENERATED ALWAYS AS IDENTITY,
    size       bigint NOT NULL,
    PRIMARY KEY (collection, id)
) WITH (fillfactor = 70);

CREATE TABLE entries (
    log   bigint NOT NULL,
    start bigint NOT NULL,
    data  bytea  NOT NULL,
    PRIMARY KEY (log, start)
);

CREATE TABLE leases (
    name    text COLLATE "C" PRIMARY KEY,
    token   text NOT NULL UNIQUE,
    epoch   bigint,
    expires timestamptz NOT NULL
) WITH (fillfactor = 50);
CREATE SEQUENCE epochs;

-- The last write of each writer, for one who lost the answer and asks again.
CREATE TABLE receipts (
    writer text PRIMARY KEY,
    serial bigint NOT NULL,
    result bigint NOT NULL DEFAULT 0,
    at     timestamptz NOT NULL DEFAULT clock_timestamp()
) WITH (fillfactor = 50);

-- begin_write returns the result of a write that has landed before, else null.
-- It waits for an earlier try that is still running.
CREATE FUNCTION begin_write(_writer text, _serial bigint, _lease text) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO receipts AS r (writer, serial) VALUES (_writer, _serial)
    ON CONFLICT (writer) DO UPDATE SET serial = _serial, result = 0, at = DEFAULT WHERE r.serial < _serial;
    IF NOT FOUND THEN
        RETURN (SELECT result FROM receipts WHERE writer = _writer);
    END IF;
    IF _lease <> '' THEN
        -- A lease ends only by the deletion of its row, which this lock holds
        -- off until the write commits. Renewals pass.
        PERFORM FROM leases WHERE token = _lease AND expires > clock_timestamp() FOR KEY SHARE;
        IF NOT FOUND THEN
            RAISE 'it has expired or passed to another owner' USING ERRCODE = 'SC002';
        END IF;
    END IF;
    RETURN NULL;
END $$;

-- A condition is a version, 0 for "absent" or -1 for "any".
CREATE FUNCTION write_records(_writer text, _serial bigint, _lease text,
    _collection text, _ids text[], _values bytea[], _conditions bigint[], _version bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    w record;
    holds boolean;
    deleted boolean := false;
BEGIN
    IF begin_write(_writer, _serial, _lease) IS NOT NULL THEN
        RETURN 0;
    END IF;
    -- Numbered in the caller's order, but locked in the order of the ids, so
    -- that two batches cannot deadlock.
    FOR w IN
        WITH given AS MATERIALIZED (
            SELECT *, nextval('creations') AS created FROM unnest(_ids, _values, _conditions) AS u (id, value, condition))
        SELECT * FROM given ORDER BY id COLLATE "C"
    LOOP
        IF w.value IS NULL AND w.condition = 0 THEN
            holds := NOT EXISTS (SELECT FROM records WHERE collection = _collection AND id = w.id);
        ELSIF w.value IS NULL THEN
            DELETE FROM records WHERE collection = _collection AND id = w.id AND w.condition IN (-1, version);
            holds := FOUND OR w.condition = -1;
            IF FOUND THEN
                INSERT INTO deletions (collection, id) VALUES (_collection, w.id);
                deleted := true;
            END IF;
        ELSIF w.condition IN (0, -1) THEN
            INSERT INTO records (collection, id, value, version, created) VALUES (_collection, w.id, w.value, _version, w.created)
            ON CONFLICT (collection, id) DO UPDATE SET value = w.value, version = _version, tx = DEFAULT WHERE w.condition = -1;
            holds := FOUND;
        ELSE
            UPDATE records SET value = w.value, version = _version, tx = DEFAULT
            WHERE collection = _collection AND id = w.id AND version = w.condition;
            holds := FOUND;
        END IF;
        IF NOT holds THEN
            RAISE 'another write to % came first', w.id USING ERRCODE = 'SC001';
        END IF;
    END LOOP;
    IF deleted THEN
        -- Cursors expire after half this time.
        DELETE FROM deletions WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM deletions WHERE at < now() - interval '2 hours' FOR UPDATE SKIP LOCKED));
    END IF;
    RETURN 0;
END $$;

CREATE FUNCTION append_entries(_writer text, _serial bigint, _lease text,
    _collection text, _id text, _at bigint, _entries bytea[], _offsets bigint[], _size bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    _end bigint := begin_write(_writer, _serial, _lease);
    _key bigint;
BEGIN
    IF _end IS NOT NULL THEN
        RETURN _end;
    END IF;
    INSERT INTO logs AS l (collection, id, size) VALUES (_collection, _id, _size)
    ON CONFLICT (collection, id) DO UPDATE SET size = l.size + _size
    RETURNING key, size INTO _key, _end;
    IF _at NOT IN (-1, _end - _size) THEN
        RAISE 'it ends at %, not %', _end - _size, _at USING ERRCODE = 'SC001';
    END IF;
    INSERT INTO entries (log, start, data)
    SELECT _key, _end - _size + u.start, u.data FROM unnest(_offsets, _entries) AS u (start, data);
    UPDATE receipts SET result = _end WHERE writer = _writer;
    RETURN _end;
END $$;

CREATE FUNCTION delete_log(_writer text, _serial bigint, _lease text, _collection text, _id text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    _key bigint;
BEGIN
    IF begin_write(_writer, _serial, _lease) IS NULL THEN
        DELETE FROM logs WHERE collection = _collection AND id = _id RETURNING key INTO _key;
        IF NOT FOUND THEN
            RAISE 'there is no such log' USING ERRCODE = 'SC003';
        END IF;
        DELETE FROM entries WHERE log = _key;
    END IF;
    RETURN 0;
END $$;

-- acquire_lease returns the epoch, or null if the name has another owner. It
-- may be repeated with the same token.
CREATE FUNCTION acquire_lease(_name text, _token text, _ttl interval) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    _epoch bigint;
BEGIN
    DELETE FROM leases WHERE name = _name AND expires <= clock_timestamp();
    INSERT INTO leases (name, token, expires) VALUES (_name, _token, clock_timestamp() + _ttl) ON CONFLICT DO NOTHING;
    -- Drawn only now that the name is ours, the epoch is above all earlier ones.
    UPDATE leases SET epoch = nextval('epochs'), expires = clock_timestamp() + _ttl WHERE token = _token RETURNING epoch INTO _epoch;
    RETURN _epoch;
END $$;
