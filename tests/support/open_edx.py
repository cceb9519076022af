"""A learning platform on loopback whose LTI is all Open edX's `lti-consumer-xblock`.

    python -m tests.support.open_edx FOLDER --tool http://localhost:8000 [--port N]

It prints the `[lti]` for `course.toml`, and the address of a page with links to launch. FOLDER
keeps its keys and grades, so it can be stopped and started again.

That package expects the rest of Open edX behind its module `compat`. This file stands in for
that rest: users, courses, the gradebook, and the page around the frame.
"""

import argparse
import json
import logging
import socketserver
import sys
import uuid
from pathlib import Path
from types import ModuleType, SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import django
from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.urls import include, path
from django.utils.html import format_html, format_html_join

# The login, and the name and role in both courses. Each has the address LOGIN@example.org.
USERS = {
    "teacher": ("Teacher", "instructor"),
    "anna": ("Anna Ács", "student"),
    "bela": ("Béla", "student"),
    "nora": ("Nóra New", "student"),
    "omar": ("Omar Other", "student"),
}
# The course of each link, and the assignment that it names.
LINKS = {
    "arena": ("Prog1", "arena"),
    "poker": ("Prog1", "poker"),
    "elsewhere": ("History", "arena"),
}
PAGE_SIZE = 2
_REGISTRATION = str(uuid.UUID(int=1))


def number_of(login):
    return list(USERS).index(login) + 1


def subject_of(number):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))


def in_small_pages(get_response):
    """Open edX pages its members only when it is asked to. Canvas always does."""

    def answer(request):
        if request.path.endswith("/memberships") and "limit" not in request.GET:
            request.GET = request.GET.copy()
            request.GET["limit"] = str(PAGE_SIZE)
        return get_response(request)

    return answer


def configure(folder, address):
    apps = ["django.contrib.auth", "django.contrib.contenttypes", "rest_framework", "lti_consumer"]
    settings.configure(
        SECRET_KEY="only for loopback",
        ALLOWED_HOSTS=["127.0.0.1"],
        INSTALLED_APPS=apps,
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "lti_consumer"]),
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "edx.db"}},
        MIDDLEWARE=[f"{__name__}.in_small_pages"],
        TEMPLATES=[
            {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
        ],
        ROOT_URLCONF="edx_urls",
        USAGE_ID_PATTERN=r"(?P<usage_id>[^/]+)",
        LMS_ROOT_URL=address,
        PLATFORM_NAME="Loopback",
    )
    django.setup()
    from django.core.management import call_command

    call_command("migrate", run_syncdb=True, verbosity=0)


class RestOfOpenEdx:
    def __init__(self, folder, tool):
        self._tool = tool
        self._gradebook = folder / "gradebook.json"

    def block(self, link, login="teacher"):
        """The real XBlock, with the settings that a teacher would type into Studio."""
        from lti_consumer import LtiConsumerXBlock
        from opaque_keys.edx.keys import CourseKey
        from xblock.field_data import DictFieldData
        from xblock.fields import ScopeIds

        course, assignment = LINKS[link]
        key = CourseKey.from_string(f"course-v1:Uni+{course}+2031")
        location = key.make_usage_key("lti_consumer", link)
        fields = {
            "display_name": link,
            "lti_version": "lti_1p3",
            "lti_1p3_passport_id": _REGISTRATION,
            "lti_1p3_launch_url": f"{self._tool}/lti/launch",
            "lti_1p3_oidc_url": f"{self._tool}/lti/login",
            "lti_1p3_tool_key_mode": "keyset_url",
            "lti_1p3_tool_keyset_url": f"{self._tool}/lti/jwks",
            "lti_1p3_enable_nrps": True,
            "custom_parameters": [f"assignment={assignment}"],
            "ask_to_send_full_name": True,
            "ask_to_send_email": True,
            "has_score": True,
            "weight": 100,
        }
        services = {
            "user": self._user_service(login),
            "rebind_user": SimpleNamespace(rebind_noauth_module_to_user=lambda *_: None),
        }
        runtime = SimpleNamespace(
            service=lambda _, name: services.get(name),
            publish=lambda _block, _kind, grade: self._record(link, grade),
        )
        ids = ScopeIds(login, "lti_consumer", location, location)
        block = LtiConsumerXBlock(runtime, DictFieldData(fields), ids)
        block.due = block.graceperiod = None
        return block

    def _user_service(self, login):
        name, role = USERS[login]
        attributes = {
            "edx-platform.is_authenticated": True,
            "edx-platform.user_id": number_of(login),
            "edx-platform.user_role": role,
        }
        user = SimpleNamespace(
            full_name=name, emails=[f"{login}@example.org"], opt_attrs=attributes
        )
        return SimpleNamespace(
            get_current_user=lambda: user,
            get_external_user_id=lambda _: subject_of(number_of(login)),
        )

    def grades(self):
        return json.loads(self._gradebook.read_text()) if self._gradebook.exists() else {}

    def _record(self, link, grade):
        grades = self.grades()
        grades.setdefault(link, {})[list(USERS)[grade["user_id"] - 1]] = round(grade["value"], 2)
        unfinished = self._gradebook.with_suffix(".part")
        unfinished.write_text(json.dumps(grades))
        unfinished.replace(self._gradebook)

    def stand_in(self):
        from lti_consumer.plugin import compat

        numbers = [number_of(login) for login in USERS]
        users = {subject_of(number): SimpleNamespace(id=number) for number in numbers}
        compat.load_enough_xblock = lambda location: self.block(location.block_id)
        compat.load_block_as_user = compat.load_enough_xblock
        compat.get_user_from_external_user_id = users.__getitem__
        compat.get_course_by_id = lambda key: SimpleNamespace(
            display_name_with_default=key.course, display_org_with_default=key.org
        )
        compat.batch_get_or_create_externalids = lambda _: {
            number: SimpleNamespace(external_user_id=subject_of(number)) for number in numbers
        }
        compat.get_course_members = lambda _: {
            number_of(login): {
                "id": number_of(login),
                "name": name,
                "email": f"{login}@example.org",
                "roles": [role],
            }
            for login, (name, role) in USERS.items()
        }

    def register(self):
        """Returns what Studio would show to the teacher, as `[lti]`."""
        from lti_consumer import api
        from lti_consumer.models import CourseAllowPIISharingInLTIFlag

        block = self.block("arena")
        course = block.scope_ids.usage_id.context_key
        CourseAllowPIISharingInLTIFlag.objects.create(course_id=course, enabled=True)
        shown = api.get_lti_1p3_launch_info(block.get_lti_1p3_launch_data())
        return {
            "issuer": settings.LMS_ROOT_URL,
            "client_id": shown["client_id"],
            "deployment_id": shown["deployment_id"],
            "auth_url": shown["oidc_callback"],
            "token_url": shown["token_url"],
            "jwks_url": shown["keyset_url"],
        }

    def first_page(self, _request):
        rows = format_html_join(
            "",
            '<li>As {0}: <a href="/{1}/arena">arena</a>, <a href="/{1}/poker">poker</a>, '
            'and <a href="/{1}/elsewhere">a link in another course</a></li>',
            [
                (f"{name} ({login}@example.org, {role})", login)
                for login, (name, role) in USERS.items()
            ],
        )
        page = '<title>Platform</title><ul>{}</ul><a href="/gradebook">The gradebook</a>'
        return HttpResponse(format_html(page, rows))

    def link_page(self, _request, login, link):
        from lti_consumer import api

        if login not in USERS or link not in LINKS:
            return HttpResponse(status=404)
        address = api.get_lti_1p3_content_url(self.block(link, login).get_lti_1p3_launch_data())
        page = (
            '<title>Platform</title><meta name="viewport" content="width=device-width">'
            '<h1>{1}</h1><iframe title="Tool" src="{0}" width="98%" height="320"></iframe>'
            '<p><a href="{0}">Launch without a frame</a></p>'
        )
        return HttpResponse(format_html(page, address, f"{LINKS[link][0]}: {link}"))

    def gradebook_page(self, _request):
        """`grades` are out of 100, as the XBlock passed them on. `scores` are as they arrived."""
        from lti_consumer.models import LtiAgsScore

        logins = {subject_of(number_of(login)): login for login in USERS}
        scores = {}
        for each in LtiAgsScore.objects.all():
            score = [each.score_given, each.score_maximum, each.comment]
            scores.setdefault(each.line_item.label, {})[logins[each.user_id]] = score
        return JsonResponse({"grades": self.grades(), "scores": scores})


class _Server(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tool", default="http://localhost:8000", help="The course's url.")
    parser.add_argument("--port", type=int, default=8100)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(level=logging.ERROR)

    # To a browser, 127.0.0.1 is another site than localhost.
    server = _Server(("127.0.0.1", given.port), _Quiet)
    address = f"http://127.0.0.1:{server.server_port}"
    configure(given.folder, address)
    rest = RestOfOpenEdx(given.folder, given.tool)
    rest.stand_in()
    urls = sys.modules["edx_urls"] = ModuleType("edx_urls")
    urls.urlpatterns = [
        path("api/", include("lti_consumer.plugin.urls")),
        path("", rest.first_page),
        path("gradebook", rest.gradebook_page),
        path("<login>/<link>", rest.link_page),
    ]
    from django.core.wsgi import get_wsgi_application

    server.set_app(get_wsgi_application())
    lines = [f'{key} = "{value}"' for key, value in rest.register().items()]
    print("[lti]", *lines, f"# Its links are at {address}", sep="\n", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
