-- Migration copies an older survey's rows by column name, so a new column needs a default or must allow NULL.
CREATE TABLE drives (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- in the order of arrival
    name TEXT UNIQUE,              -- NULL only while a new reading replaces it
    position INTEGER NOT NULL,     -- where it was given, which orders a drive without a date
    reading TEXT,                  -- a hash of its footage, GPS and options, and one of the method; NULL before format 4
    recorded TEXT,                 -- ISO 8601
    has_gps INTEGER NOT NULL,
    notes TEXT NOT NULL,           -- JSON list
    clock TEXT NOT NULL,           -- JSON: when each chapter starts, and how fast the footage runs
    options TEXT                   -- JSON: the settings that it was read with; NULL before format 6
);
-- SHA-256 of the footage, so that a chapter given again, alone or with more of its recording, is known.
CREATE TABLE clips (
    content TEXT NOT NULL,
    drive INTEGER NOT NULL REFERENCES drives,
    PRIMARY KEY (content, drive)
);
CREATE TABLE stretches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    drive INTEGER NOT NULL REFERENCES drives,
    pass INTEGER NOT NULL,
    number INTEGER NOT NULL,
    digest TEXT NOT NULL,          -- digests/<digest>.zip
    start_m REAL NOT NULL,         -- along the pass
    length_m REAL,                 -- without the lead-in; NULL if not measured
    has_frames INTEGER NOT NULL,   -- whether its digest is kept
    displaced_by INTEGER           -- once it is freed, a later drive that covers all of it
);
CREATE INDEX stretches_by_pass ON stretches (drive, pass);
CREATE INDEX stretches_by_digest ON stretches (digest);
CREATE TABLE outlines (
    stretch INTEGER PRIMARY KEY REFERENCES stretches,
    line TEXT NOT NULL,            -- JSON list of [lat, lon]
    outline BLOB                   -- zlib of JSON: its path and sightings. NULL if freed before format 4
);
-- The stretches that a new one is compared with. Those with GPS are in `boxes` too, in metres from the Earth's centre.
CREATE TABLE indexed (
    stretch INTEGER PRIMARY KEY REFERENCES stretches,
    located INTEGER NOT NULL,
    descriptor BLOB                -- float16, once a stretch without GPS has needed it
);
CREATE INDEX indexed_without_gps ON indexed (stretch) WHERE NOT located;
CREATE VIRTUAL TABLE boxes USING rtree(stretch, x0, x1, y0, y1, z0, z1);

-- Every id that was ever given, so that none is used twice.
CREATE TABLE ids (
    number INTEGER PRIMARY KEY,
    withdrawn TEXT,                -- ISO 8601
    reason TEXT
);
-- All from `kind` on is decided from the evidence.
CREATE TABLE assets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    asset_id TEXT UNIQUE,          -- NULL for a candidate
    listed_by INTEGER,             -- the drive that bore it out
    unjudged INTEGER NOT NULL DEFAULT 0,  -- added in review, and not yet looked for in the other passes
    inherited INTEGER NOT NULL DEFAULT 0, -- its road and chainage are those of format 3
    kind TEXT,
    status TEXT,
    lat REAL,
    lon REAL,
    position_error_m REAL,
    height_m REAL,
    support INTEGER,
    first_seen TEXT,
    last_seen TEXT,
    last_checked TEXT,
    missing_since TEXT,
    first_stretch INTEGER,         -- that located it
    road_drive INTEGER,
    road_pass INTEGER,
    chainage_m REAL,
    offset_m REAL,                 -- positive to the right
    metric INTEGER,                -- if 0, those metres are a guess, and are not shown
    type TEXT,
    sign TEXT,
    possible_types TEXT            -- those that are not improbable, separated by spaces; NULL before format 6
);
CREATE INDEX assets_unjudged ON assets (id) WHERE unjudged;
CREATE INDEX assets_supported ON assets (support, asset_id) WHERE support NOT NULL;
-- Of the rows of one asset and stretch, the latest cause counts. The others let a drive's removal undo what it changed.
CREATE TABLE evidence (
    asset INTEGER NOT NULL REFERENCES assets,
    stretch INTEGER NOT NULL REFERENCES stretches,
    cause INTEGER NOT NULL,        -- the drive on whose arrival it was measured
    sighting INTEGER,              -- its number in the stretch's outline
    measured TEXT NOT NULL,        -- JSON: change/evidence.py
    frame TEXT,                    -- JSON: the frame that shows it best, and its picture
    PRIMARY KEY (asset, stretch, cause)
) WITHOUT ROWID;
CREATE INDEX evidence_by_stretch ON evidence (stretch, sighting);
-- The decision for each asset and pass, with the evidence that it rests on.
CREATE TABLE observations (
    asset INTEGER NOT NULL,
    stretch INTEGER NOT NULL,
    cause INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    reason TEXT NOT NULL,
    condition TEXT,
    confidence REAL NOT NULL,
    PRIMARY KEY (asset, stretch)
) WITHOUT ROWID;
-- Files that the record has let go of. They are deleted after the commit, or by the next command.
CREATE TABLE discards (path TEXT PRIMARY KEY);

-- What people said. Audits never change it.
CREATE TABLE corrections (
    number INTEGER PRIMARY KEY,
    asset_id TEXT NOT NULL,
    action TEXT NOT NULL,
    value TEXT NOT NULL,           -- a verdict or condition, a kind, a type, a sign's name, an asset's id, or a note
    drive TEXT NOT NULL,           -- the pass whose verdict is changed, or the latest by the asset; '' if it is gone
    pass INTEGER NOT NULL,
    made TEXT NOT NULL,            -- ISO 8601
    status TEXT,                   -- of the asset afterwards
    day TEXT                       -- where `asset_id` is 'register:' and a row's id: see `Correction.day`
);
CREATE INDEX corrections_by_asset ON corrections (asset_id);
CREATE INDEX corrections_by_action ON corrections (action);
-- The pictures of added and rejected assets, to learn from.
CREATE TABLE lessons (
    number INTEGER NOT NULL REFERENCES corrections,
    picture BLOB NOT NULL,
    maps BLOB NOT NULL,
    box TEXT NOT NULL,             -- JSON
    kind TEXT                      -- NULL for what is no asset
);
CREATE TABLE route (
    road TEXT NOT NULL,
    points TEXT NOT NULL           -- JSON list of [lat, lon, chainage_m]
);
CREATE TABLE register (
    register_id TEXT NOT NULL,
    kind TEXT,
    lat REAL,
    lon REAL,
    road TEXT,
    chainage_m REAL,
    side TEXT,
    other_kind INTEGER NOT NULL,
    type TEXT
);
CREATE INDEX register_by_id ON register (register_id);
-- The rows of the registers before the latest, which is in `register`: agency/register_history.py.
CREATE TABLE former_rows (
    valid_from TEXT,               -- of its version; NULL if a correction has replaced that
    key TEXT NOT NULL,
    name TEXT NOT NULL,            -- in its version
    register_id TEXT NOT NULL,     -- this and the rest as in `register`
    kind TEXT,
    lat REAL,
    lon REAL,
    road TEXT,
    chainage_m REAL,
    side TEXT,
    other_kind INTEGER NOT NULL,
    type TEXT
);

-- What a contract asks of each asset, from its observations: inventory/timeline.py.
CREATE TABLE timelines (
    asset INTEGER PRIMARY KEY REFERENCES assets,
    timeline TEXT NOT NULL         -- JSON
);
CREATE TABLE arrivals (
    drive INTEGER PRIMARY KEY REFERENCES drives,
    audit INTEGER NOT NULL,        -- which one brought it
    skipped_m REAL NOT NULL,       -- off the route
    folders TEXT NOT NULL          -- JSON list: where its files lay
);
-- The register as it was written: each row's cells by their columns' titles, and which column has which role.
CREATE TABLE register_cells (cells TEXT NOT NULL);
CREATE TABLE register_form (form TEXT NOT NULL);
CREATE TABLE sections (
    name TEXT NOT NULL,
    road TEXT NOT NULL,
    from_m REAL NOT NULL,
    to_m REAL NOT NULL,
    of_route INTEGER NOT NULL,     -- those from a table count before them
    valid_from TEXT NOT NULL DEFAULT '0001-01-01'
);
CREATE TABLE days_allowed (
    fault TEXT NOT NULL,           -- '' for any
    type TEXT NOT NULL,            -- or a kind; '' for any
    days INTEGER NOT NULL,
    is_working INTEGER NOT NULL DEFAULT 0,  -- whether only working days count
    valid_from TEXT NOT NULL DEFAULT '0001-01-01',
    PRIMARY KEY (fault, type, valid_from)
);
-- The fields of `Terms` (agency/terms.py). Each value applies until the next one of its name.
CREATE TABLE terms (
    name TEXT NOT NULL,
    valid_from TEXT NOT NULL,
    value TEXT NOT NULL,           -- JSON
    PRIMARY KEY (name, valid_from)
);
-- Each version of the register, the sections and the terms: agency/versions.py.
CREATE TABLE agency_versions (
    part TEXT NOT NULL,
    valid_from TEXT NOT NULL,      -- ISO 8601; 0001-01-01 for the initial one
    given TEXT NOT NULL,           -- ISO 8601
    PRIMARY KEY (part, valid_from)
);
-- What each stretch saw at the places of the register's rows that had no asset.
CREATE TABLE looks (
    register_id TEXT NOT NULL,
    lat REAL NOT NULL,
    lon REAL NOT NULL,
    stretch INTEGER NOT NULL REFERENCES stretches,
    verdict TEXT NOT NULL,
    reason TEXT NOT NULL,
    frame TEXT,                    -- JSON, as in `evidence`
    PRIMARY KEY (stretch, register_id, lat, lon)
);
CREATE TABLE looked (stretch INTEGER PRIMARY KEY REFERENCES stretches);  -- for today's register and route
-- Crews' reports. Audits never change them.
CREATE TABLE crew (
    number INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,           -- an asset's id, or 'register:' and a row's
    found TEXT NOT NULL,           -- the end of the defect's id
    event TEXT NOT NULL,
    day TEXT NOT NULL,
    remark TEXT NOT NULL,
    event_number INTEGER REFERENCES events,  -- the reported fault that it came with, and is withdrawn with
    list_modified TEXT             -- ISO 8601: when the list that gave it was saved; NULL for an order, and before format 6
);
CREATE INDEX crew_by_owner ON crew (owner);
-- Events from outside the camera. Audits never change them.
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,            -- fault, stop, calendar, holiday or photo
    day TEXT NOT NULL,             -- ISO 8601; the first one of a stop or a calendar
    last_day TEXT,                 -- of a stop, included
    owner TEXT,                    -- as in `crew`
    fault TEXT,
    road TEXT,                     -- the scope of a stop without an owner; NULL for no limit
    from_m REAL,
    to_m REAL,
    region TEXT,                   -- of a calendar: an ISO 3166 code
    found TEXT,                    -- of a photo: the end of its defect's id
    file TEXT,                     -- of a photo
    reporter TEXT NOT NULL,
    remark TEXT NOT NULL,          -- or the reason for a stop
    withdrawn TEXT                 -- ISO 8601
);
CREATE TABLE whole_frames (
    owner TEXT NOT NULL,
    drive INTEGER NOT NULL REFERENCES drives,
    pass INTEGER NOT NULL,
    frame TEXT NOT NULL,           -- JSON, as in `evidence`
    file TEXT NOT NULL,
    box TEXT NOT NULL,             -- JSON, in the file's pixels
    is_reduced INTEGER NOT NULL,
    is_proof INTEGER NOT NULL,     -- else it is a reserve, which the next one replaces
    privacy_mask BLOB,             -- PNG of what is blurred, to restore `file` after the digest is freed
    PRIMARY KEY (owner, drive, pass)
);
CREATE INDEX whole_frames_by_file ON whole_frames (file);
-- The stamped pictures in proof/, with a hash of what each shows and says.
CREATE TABLE proofs (
    path TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,           -- '' if it has to be stamped again
    source TEXT,                   -- the whole frame's file; NULL before format 6
    box TEXT,                      -- JSON, as in `whole_frames`
    height INTEGER                 -- in pixels, without the stamp's margin
);
CREATE INDEX proofs_by_source ON proofs (source);
-- The months that `close` has frozen. No command changes or deletes a row.
CREATE TABLE closed_months (
    month TEXT PRIMARY KEY,        -- as in 2025-06
    statement BLOB NOT NULL,       -- zlib of JSON: contract/records.py
    package_sha256 TEXT NOT NULL   -- closed/<month>.<package_sha256>.zip
);
-- The verdict in whose colour each picture in evidence/ is drawn.
CREATE TABLE pictures (path TEXT PRIMARY KEY, verdict TEXT NOT NULL) WITHOUT ROWID;
-- Pictures that were blurred by a release before 0.4.0, which missed many people.
CREATE TABLE blur_queue (path TEXT PRIMARY KEY);
-- CRC-32 of each table's rows: inventory/integrity.py, which also creates the triggers that delete an outdated one.
CREATE TABLE checksums (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL);
