"""The formats of `course.db`. A released script never changes: append a new one."""

# A student who works alone has a team without a name. A side of a match is a version's id, or the
# name of a level. What is large has a table of its own, so that listings stay quick.
FORMAT_1 = """
CREATE TABLE teams (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, alias TEXT UNIQUE);
CREATE TABLE people (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, platform_id TEXT NOT NULL,
    role TEXT NOT NULL, team INTEGER NOT NULL, token BLOB NOT NULL UNIQUE
);
CREATE INDEX members ON people (team);
CREATE VIEW named_teams AS SELECT
    id, coalesce(name, (SELECT name FROM people WHERE team = teams.id)) AS name,
    coalesce(alias, 'bot ' || id) AS alias,
    EXISTS (SELECT 1 FROM people WHERE team = teams.id AND role = 'student') AS graded,
    EXISTS (SELECT 1 FROM people WHERE team = teams.id AND role != 'left') AS present
FROM teams;
CREATE TABLE sessions (
    secret BLOB PRIMARY KEY, person INTEGER NOT NULL, viewing INTEGER, expires REAL NOT NULL
);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, team INTEGER NOT NULL,
    number INTEGER NOT NULL, author INTEGER NOT NULL, arrived REAL NOT NULL,
    file_name TEXT NOT NULL, size INTEGER NOT NULL, digest TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'queued', delay TEXT NOT NULL DEFAULT '',
    faults TEXT NOT NULL DEFAULT '[]', checked_points REAL, points REAL,
    chosen REAL, active INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX of_team ON versions (team, assignment);
CREATE INDEX in_queue ON versions (assignment, id) WHERE status IN ('queued', 'checking');
CREATE INDEX counting ON versions (assignment, team) WHERE active;
CREATE TABLE contents (version INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE reports (version INTEGER PRIMARY KEY, build TEXT NOT NULL, assessment BLOB);
CREATE TABLE extensions (
    assignment TEXT, team INTEGER, deadline REAL NOT NULL, PRIMARY KEY (assignment, team)
);
CREATE TABLE matches (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, rated INTEGER NOT NULL,
    side1 NOT NULL, side2 NOT NULL, score1 INTEGER NOT NULL, score2 INTEGER NOT NULL,
    fault1 TEXT NOT NULL, fault2 TEXT NOT NULL, assignment TEXT NOT NULL
);
CREATE INDEX as_side1 ON matches (side1);
CREATE INDEX as_side2 ON matches (side2);
CREATE TABLE replays (
    match INTEGER PRIMARY KEY, output1 TEXT NOT NULL, output2 TEXT NOT NULL, replay BLOB NOT NULL
);
CREATE TABLE ratings (
    version INTEGER PRIMARY KEY, elo REAL NOT NULL, margin REAL NOT NULL, matches INTEGER NOT NULL
);
CREATE TABLE history (
    version INTEGER, matches INTEGER, time REAL NOT NULL, elo REAL NOT NULL, margin REAL NOT NULL,
    PRIMARY KEY (version, matches)
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, kind TEXT NOT NULL, team INTEGER NOT NULL,
    time REAL NOT NULL, side1, side2, done INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT ''
);
CREATE INDEX open_orders ON orders (assignment) WHERE NOT done;
CREATE INDEX orders_of_team ON orders (team, time);
CREATE TABLE grades (
    assignment TEXT, team INTEGER, shown INTEGER NOT NULL, total REAL, page BLOB NOT NULL,
    PRIMARY KEY (assignment, team)
)
"""
