"""A section with no game behind it, for testing the web port alone."""

from gamehall.web.feed import Feed
from gamehall.web.files import STATIC
from gamehall.web.section import Section, Subscription


class Bulletin(Section):
    name = "news"
    static = STATIC

    def __init__(self):
        self.feed = Feed("news")
        self.feeds = [self.feed]
        self.posted = 0
        self.summaries = 0

    def post(self, key=None, text=""):
        self.posted += 1
        self.feed.publish(key, "post", {"number": self.posted, "text": text})

    def routes(self):
        async def echo(request, word):
            return {"word": word, "limit": request.limit}

        return {"echo/*": echo}

    async def subscribe(self, request, key):
        return Subscription(self.feed, key, lambda: {"posted": self.posted})

    def summary(self):
        self.summaries += 1
        return {"posted": self.posted}
