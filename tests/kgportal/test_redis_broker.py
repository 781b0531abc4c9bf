from contextlib import suppress

import pytest
import redis

from kgportal.celery import app


@pytest.mark.parametrize("answer", ["ack", "reject"])
def test_a_worker_polls_again_after_an_answer_that_redis_never_took(redis_url, answer):
    connection = app.connection_for_read(redis_url, transport_options={"max_retries": 0})
    queue = connection.SimpleQueue("tasks")
    queue.consumer.qos(prefetch_count=1)
    queue.put("a task")
    message = queue.get(timeout=30)
    assert not queue.channel.qos.can_consume()
    with suppress(redis.ConnectionError):
        redis.from_url(redis_url).shutdown(nosave=True)
    with pytest.raises(redis.ConnectionError):
        getattr(message, answer)()
    assert queue.channel.qos.can_consume()
    connection.collect()
