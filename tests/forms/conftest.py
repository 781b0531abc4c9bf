from itertools import count

import pytest
from django.template import engines
from django.template.loaders.filesystem import Loader

from kgportal.celery import LONG, QUICK, app
from tests.forms.support import FORM, Visitor, forms_in


@pytest.fixture
def visit(request, page_as, monkeypatch):
    """`visit(user)` gives a `Visitor`, on pages whose forms say which template they come from."""
    read, visitors = Loader.get_contents, []

    def marked(loader, origin):
        numbers = count(1)
        return FORM.sub(
            lambda _: f'<form data-form="{origin.template_name}#{next(numbers)}"', read(loader, origin)
        )

    def forget_templates():
        for loader in engines["django"].engine.template_loaders:
            loader.reset()

    def open_tab(user):
        visitors.append(Visitor(page_as(user)))
        return visitors[-1]

    monkeypatch.setattr(Loader, "get_contents", marked)
    forget_templates()
    yield open_tab
    forget_templates()
    submitted = set().union(*(visitor.submitted() for visitor in visitors))
    left = forms_in(*request.node.get_closest_marker("submits").args) - submitted
    assert not left, f"Never submitted: {sorted(left)}"


@pytest.fixture
def work(transactional_db):
    """`work()` does what a worker would: it runs the tasks in the broker, until there are none."""
    app.loader.import_default_modules()

    def messages():
        with app.connection_for_read() as connection:
            for name in (LONG, QUICK):
                queue = app.amqp.queues[name](connection.default_channel)
                queue.declare()
                while message := queue.get(no_ack=True, accept=["json"]):
                    yield message

    def run_tasks():
        while waiting := list(messages()):
            for message in waiting:
                arguments, options, _ = message.decode()
                app.tasks[message.headers["task"]](*arguments, **options)

    list(messages())  # Those of earlier tests.
    return run_tasks
