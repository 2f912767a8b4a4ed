ALTER TABLE observations ADD COLUMN spot TEXT;
CREATE TABLE paths (digest TEXT PRIMARY KEY, length_m REAL, line TEXT NOT NULL, freed_m REAL);
CREATE TABLE corrections (
    number INTEGER PRIMARY KEY, asset_id TEXT NOT NULL, action TEXT NOT NULL, value TEXT NOT NULL, drive TEXT NOT NULL,
    pass INTEGER NOT NULL, made TEXT NOT NULL, status TEXT, addition TEXT
);
CREATE TABLE lessons (
    number INTEGER NOT NULL REFERENCES corrections, picture BLOB NOT NULL, maps BLOB NOT NULL, box TEXT NOT NULL, kind TEXT
);
CREATE TABLE route (road TEXT NOT NULL, points TEXT NOT NULL);
CREATE TABLE register (
    register_id TEXT NOT NULL, kind TEXT, lat REAL, lon REAL, road TEXT, chainage_m REAL, side TEXT,
    other_kind INTEGER NOT NULL
);
