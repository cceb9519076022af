"""What the docs promise of a semester, written again with none of the product's code."""

from dataclasses import dataclass, field

DAY = 86_400
LATE_DAYS = 3


@dataclass(eq=False)
class Upload:
    id: int
    author: str
    team: str  # That handed it in.
    owners: set
    arrived: float
    protocol: float  # Points.
    level: float
    strength: float
    checked: bool = False
    scored: bool = False
    aside: bool = False


@dataclass
class AssignmentModel:
    deadline: float
    team_of: dict = field(default_factory=dict)  # Alone, a student's team has her own name.
    uploads: list = field(default_factory=list)
    extension: dict = field(default_factory=dict)
    choices: list = field(default_factory=list)  # Whose, which upload, and whether it holds.
    marks: dict = field(default_factory=dict)
    added: dict = field(default_factory=dict)
    class_points: dict | None = None  # By upload, from the last grading.
    published: dict = field(default_factory=dict)
    reasons: list = field(default_factory=list)  # Of every decision, with whom it was about.

    def members(self, team):
        return {name for name, own in self.team_of.items() if own == team}

    def holder(self, upload):
        return upload.team if self.members(upload.team) else self.team_of[upload.author]

    def would_split_work(self, moves):
        after = self.team_of | moves
        return any(
            len({after[name] for name in self.members(self.holder(upload))}) > 1
            for upload in self.uploads
        )

    def would_join_work(self, moves):
        with_work = {self.holder(upload) for upload in self.uploads}
        goes_to = {(team, moves.get(name, team)) for name, team in self.team_of.items()}
        targets = [new for old, new in goes_to if old in with_work]
        return len(targets) > len(set(targets))

    def readers(self, upload):
        return upload.owners | self.members(self.holder(upload))

    def due(self, team):
        return max(self.deadline, *(self.extension.get(each, 0) for each in self.members(team)))

    def is_open(self, team, now):
        return now <= self.due(team) + LATE_DAYS * DAY

    def is_late(self, upload):
        return upload.arrived > self.due(self.holder(upload))

    def chosen(self, team):
        for whose, upload, holds in reversed(self.choices):
            if whose & self.members(team) and self.holder(upload) == team:
                return upload if holds else None
        return None

    def counting(self, team):
        usable = [each for each in self.uploads if self.holder(each) == team and each.checked]
        if self.chosen(team) in usable:
            return self.chosen(team)
        usable.sort(key=lambda each: (each.protocol, each.arrived))
        punctual = [each for each in usable if not self.is_late(each)]
        if not punctual:
            return usable[-1] if usable else None
        # The class and the report have 20 points each, and the level has 10.
        best = punctual[-1]
        at_most = best.protocol + (best.level if best.scored else 10) + 40
        late = [
            (each.protocol + (each.level if each.scored else 0), each.arrived, each)
            for each in usable
            if self.is_late(each)
        ]
        winners = [each for each in late if 9 * (each[0] + 40) > 10 * at_most]
        return max(winners)[2] if winners else best

    def grade_class(self):
        entrants = {self.counting(team) for team in self.team_of.values()} - {None}
        if entrants:
            best = max(each.strength for each in entrants)
            self.class_points = {each: 20 * each.strength / best for each in entrants}

    def total(self, name):
        """`None` if her grade is not final."""
        upload = self.counting(self.team_of[name])
        if name not in self.marks or self.class_points is None:
            return None
        own = [each for each in self.uploads if self.holder(each) == self.team_of[name]]
        if upload is None and not all(each.aside for each in own):
            return None
        earned = self.marks[name]
        if upload is not None:
            if upload not in self.class_points:
                return None
            earned += upload.protocol + upload.level + self.class_points[upload]
            if self.is_late(upload):
                earned *= 0.9
        return round(max(0, earned + self.added.get(name, 0)), 2)

    def publish(self, name):
        if self.total(name) is not None:
            upload = self.counting(self.team_of[name])
            self.published[name] = (self.total(name), upload)
