"""The Redis broker, made to notice a restart of Redis.

kombu counts a message against a worker's prefetch limit until Redis has taken its acknowledgement. If as many
acknowledgements fail as the limit allows, the worker never polls again, and so never learns that it must
reconnect. Here a failed acknowledgement frees its place too.
"""

from kombu.transport import redis, virtual


class QoS(redis.QoS):
    def ack(self, delivery_tag: str) -> None:
        try:
            super().ack(delivery_tag)
        finally:
            virtual.QoS.ack(self, delivery_tag)

    def reject(self, delivery_tag: str, requeue: bool = False) -> None:
        try:
            super().reject(delivery_tag, requeue)
        finally:
            virtual.QoS.ack(self, delivery_tag)


class Channel(redis.Channel):
    QoS = QoS


class Transport(redis.Transport):
    Channel = Channel
