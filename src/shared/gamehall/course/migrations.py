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

# Format 2 appends what people decide to `decisions`, gives each assignment teams of its own, and
# keeps a grade for each student. `members`, `extensions`, `slip_days`, and the columns `team`,
# `chosen`, `active`, `candidate`, `penalty` and `slip_days` of `versions` hold what follows from
# the decisions so far. `conditions` is a digest of the settings on which a verdict depends.
#
# `people.team` is now only the team in which a person begins an assignment that is new.
# Format 1 did not record who decided or when, so its decisions have neither. Nor did it record
# which version a grade was for: such a grade has no `record`, and names the version that was
# active when the course was upgraded.
FORMAT_2 = """
DROP VIEW named_teams;
ALTER TABLE teams ADD COLUMN owner INTEGER;
ALTER TABLE teams ADD COLUMN number INTEGER;
UPDATE teams SET number = id;
CREATE UNIQUE INDEX team_numbers ON teams (number);
UPDATE teams SET owner = (SELECT id FROM people WHERE team = teams.id) WHERE name IS NULL;
CREATE INDEX own_teams ON teams (owner);
CREATE VIEW named_teams AS SELECT
    id, coalesce(name, (SELECT name FROM people WHERE id = teams.owner)) AS name,
    coalesce(alias, 'bot ' || number) AS alias, owner
FROM teams;

CREATE TABLE assignments (
    name TEXT PRIMARY KEY, points TEXT NOT NULL DEFAULT '', imported TEXT,
    rules TEXT NOT NULL DEFAULT '{}', conditions TEXT NOT NULL DEFAULT ''
);
INSERT INTO assignments (name)
    SELECT assignment FROM versions UNION SELECT assignment FROM extensions
    UNION SELECT assignment FROM grades;
UPDATE assignments SET imported = 'format 1';

DROP INDEX members;
CREATE TABLE members (
    assignment TEXT, person INTEGER, team INTEGER NOT NULL, PRIMARY KEY (assignment, person)
);
CREATE INDEX members_of_team ON members (team, assignment);
INSERT INTO members (assignment, person, team)
    SELECT assignments.name, people.id, people.team FROM assignments, people;

ALTER TABLE versions ADD COLUMN first_team INTEGER;
ALTER TABLE versions ADD COLUMN candidate INTEGER NOT NULL DEFAULT 0;
ALTER TABLE versions ADD COLUMN score_again INTEGER NOT NULL DEFAULT 0;
UPDATE versions SET first_team = team, candidate = active;
CREATE INDEX of_first_team ON versions (first_team, assignment);
CREATE INDEX to_score ON versions (assignment) WHERE candidate AND (points IS NULL OR score_again);
ALTER TABLE versions ADD COLUMN placing BLOB;
ALTER TABLE reports ADD COLUMN interim BLOB;
ALTER TABLE assignments ADD COLUMN basis TEXT NOT NULL DEFAULT '';
ALTER TABLE assignments ADD COLUMN queue BLOB;
ALTER TABLE assignments ADD COLUMN levels BLOB;
ALTER TABLE matches ADD COLUMN is_evidence INTEGER NOT NULL DEFAULT 0;
CREATE INDEX rated_in_format_1 ON matches (assignment) WHERE rated AND NOT is_evidence;
CREATE TABLE owners (person INTEGER, version INTEGER, PRIMARY KEY (person, version));
INSERT INTO owners (person, version)
    SELECT author, id FROM versions
    UNION SELECT people.id, versions.id FROM versions JOIN people USING (team);

ALTER TABLE versions ADD COLUMN penalty REAL NOT NULL DEFAULT 0;
ALTER TABLE versions ADD COLUMN slip_days INTEGER NOT NULL DEFAULT 0;
CREATE TABLE slip_days (
    person INTEGER, assignment TEXT, spent INTEGER NOT NULL, PRIMARY KEY (person, assignment)
);
ALTER TABLE versions ADD COLUMN entered_by INTEGER;
ALTER TABLE versions ADD COLUMN conditions TEXT;
ALTER TABLE versions ADD COLUMN check_again INTEGER NOT NULL DEFAULT 0;
CREATE INDEX to_check_again ON versions (assignment) WHERE check_again;
CREATE TABLE announcements (
    id INTEGER PRIMARY KEY AUTOINCREMENT, assignment TEXT, author INTEGER, time REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE TABLE finalists (
    job INTEGER, place INTEGER, team INTEGER NOT NULL, version INTEGER NOT NULL,
    PRIMARY KEY (job, place)
);
CREATE TABLE final_matches (
    job INTEGER, number INTEGER, outcome TEXT NOT NULL, replay BLOB, PRIMARY KEY (job, number)
);

ALTER TABLE orders RENAME TO jobs;
ALTER TABLE jobs ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
UPDATE jobs SET outcome = 'failed'
    WHERE done AND kind != 'challenge' AND note NOT LIKE '% with similar sources.';

CREATE TABLE assessments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, assignment TEXT NOT NULL, version INTEGER NOT NULL,
    time REAL NOT NULL, latest INTEGER NOT NULL, settings BLOB NOT NULL, shares BLOB NOT NULL,
    withheld TEXT NOT NULL, assessment BLOB NOT NULL
);
CREATE INDEX assessments_of_version ON assessments (version);
CREATE INDEX latest_assessments ON assessments (assignment) WHERE latest;

ALTER TABLE grades RENAME TO team_grades;
CREATE TABLE grades (
    id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, person INTEGER NOT NULL, total REAL,
    version INTEGER, assessment INTEGER, record BLOB, page BLOB NOT NULL
);
CREATE INDEX grades_of_person ON grades (assignment, person);
INSERT INTO grades (assignment, person, total, version, page)
    SELECT assignment, people.id, total,
        (SELECT id FROM versions
            WHERE assignment = team_grades.assignment AND team = team_grades.team AND active),
        page
    FROM team_grades JOIN people USING (team);

CREATE TABLE lti_context (
    issuer TEXT NOT NULL, deployment TEXT NOT NULL, id TEXT NOT NULL, title TEXT NOT NULL,
    members_url TEXT NOT NULL, decider INTEGER NOT NULL, time REAL NOT NULL
);
CREATE TABLE lti_accounts (
    person INTEGER PRIMARY KEY, issuer TEXT NOT NULL, subject TEXT UNIQUE, how TEXT NOT NULL,
    time REAL NOT NULL
);
CREATE TABLE lti_columns (
    assignment TEXT PRIMARY KEY, url TEXT NOT NULL UNIQUE, title TEXT NOT NULL
);
CREATE TABLE lti_scores (
    person INTEGER, url TEXT, publication INTEGER, PRIMARY KEY (person, url)
);

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, person INTEGER NOT NULL, decider INTEGER,
    time REAL, reason TEXT NOT NULL DEFAULT '', what TEXT NOT NULL
);
CREATE INDEX decisions_on_person ON decisions (assignment, person);
INSERT INTO decisions (assignment, person, what)
    SELECT assignment, people.id, printf('{"kind":"extension","deadline":%.6f}', deadline)
    FROM extensions JOIN people USING (team);
INSERT INTO decisions (assignment, person, time, what)
    SELECT assignment, people.id, chosen,
        printf('{"kind":"choice","version":%d,"number":%d,"holds":true}', versions.id, number)
    FROM versions JOIN people USING (team) WHERE chosen NOT NULL ORDER BY chosen;
INSERT INTO decisions (assignment, person, reason, what)
    SELECT assignment, people.id, 'A later upload took its place.',
        printf('{"kind":"choice","version":%d,"number":%d,"holds":false}', versions.id, number)
    FROM versions JOIN people USING (team)
    WHERE NOT active AND chosen = (
        SELECT max(chosen) FROM versions AS others
        WHERE others.team = versions.team AND others.assignment = versions.assignment
    );
UPDATE versions SET chosen = NULL WHERE NOT active;
INSERT INTO decisions (assignment, person, what)
    SELECT grades.assignment, person,
        printf('{"kind":"publication","grade":%d,"total":%.2f}', grades.id, grades.total)
    FROM grades JOIN people ON people.id = person
    JOIN team_grades USING (assignment, team)
    WHERE shown;
DROP TABLE team_grades
"""
