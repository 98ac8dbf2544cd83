"""The bank's format. A released migration never changes: add another, and raise FORMAT."""

from sqlite_utils import Database, Migrations

FORMAT = 2
migrations = Migrations("fest")


@migrations()
def m001_tables(db: Database) -> None:
    db.executescript("""
        CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE samples (
            id INTEGER PRIMARY KEY,
            split TEXT NOT NULL CHECK (split IN ('train', 'validation', 'test')),
            label TEXT NOT NULL,
            target REAL NOT NULL,
            group_key TEXT NOT NULL,
            draw REAL NOT NULL,
            data TEXT NOT NULL
        );
        CREATE INDEX samples_by_draw ON samples (split, draw);
        CREATE INDEX samples_by_class ON samples (split, target, draw);
        CREATE TABLE features (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,
            definition TEXT NOT NULL,
            columns TEXT NOT NULL,
            status TEXT NOT NULL,
            pinned INTEGER NOT NULL,
            yes_no INTEGER NOT NULL,
            fitted_choices REAL NOT NULL,
            state TEXT NOT NULL,
            meaning TEXT NOT NULL UNIQUE,
            parent TEXT REFERENCES features (id)
        );
        CREATE TABLE answers (
            key TEXT PRIMARY KEY,
            judge TEXT NOT NULL,
            feature TEXT REFERENCES features (id),
            sample INTEGER REFERENCES samples (id),
            probability REAL,
            evidence TEXT NOT NULL
        ) WITHOUT ROWID;
        CREATE TABLE corrections (
            feature TEXT NOT NULL REFERENCES features (id),
            sample INTEGER NOT NULL REFERENCES samples (id),
            value REAL NOT NULL,
            PRIMARY KEY (feature, sample)
        );
        CREATE TABLE models (version INTEGER PRIMARY KEY, body TEXT NOT NULL);
        CREATE TABLE jobs (
            number INTEGER PRIMARY KEY,
            status TEXT NOT NULL,
            cancel INTEGER NOT NULL,
            body TEXT NOT NULL
        );
        CREATE TABLE history (
            id INTEGER PRIMARY KEY,
            time TEXT NOT NULL,
            actor TEXT NOT NULL,
            action TEXT NOT NULL,
            feature TEXT REFERENCES features (id),
            detail TEXT NOT NULL
        );
        CREATE INDEX history_by_feature ON history (feature);
        CREATE INDEX history_by_action ON history (action);
        CREATE TRIGGER history_is_not_changed BEFORE UPDATE ON history
            BEGIN SELECT RAISE(ABORT, 'The history is append-only'); END;
        CREATE TRIGGER history_is_not_cut BEFORE DELETE ON history
            BEGIN SELECT RAISE(ABORT, 'The history is append-only'); END;
    """)


@migrations()
def m002_lookups(db: Database) -> None:
    db.executescript("""
        CREATE TABLE measurements (
            feature TEXT PRIMARY KEY REFERENCES features (id),
            software TEXT NOT NULL,
            samples BLOB NOT NULL,
            measured BLOB NOT NULL
        );
        CREATE TABLE sample_keys (
            key INTEGER NOT NULL,
            sample INTEGER NOT NULL REFERENCES samples (id),
            PRIMARY KEY (key, sample)
        ) WITHOUT ROWID;
        CREATE TABLE evaluated (key INTEGER PRIMARY KEY);
    """)
