import json
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from uuid import uuid4

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from kgportal.environment import storage
from tests.conftest import missing
from tests.fixtures.portal import wait_for

KEY, SECRET = "kgportal", "an-s3-secret-for-tests"
PORTS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """A client of a SeaweedFS server on loopback."""
    if not shutil.which("weed"):
        missing("SeaweedFS's `weed` is not on the PATH; conda-forge has it as `seaweedfs`.")
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    with ExitStack() as stack:
        ports = {
            option: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for option in PORTS
        }
    command = [
        *("weed", "server", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-ip=127.0.0.1", "-dir=."),
        *("-master.electionTimeout=1s", "-master.volumeSizeLimitMB=16", "-volume.max=100"),
        *(f"{option}={port}" for option, port in ports.items()),
    ]
    client = boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{ports['-s3.port']}",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        region_name="us-east-1",
        config=Config(retries={"total_max_attempts": 1}),
    )

    def answers():
        assert server.poll() is None, (folder / "log").read_text()
        with suppress(BotoCoreError, ClientError):
            return client.list_buckets()

    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stderr=log) as server:
        try:
            wait_for(answers, "SeaweedFS")
            yield client
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_server):
    """The environment of a portal that keeps its files in a new bucket."""
    name = f"test-{uuid4().hex}"
    s3_server.create_bucket(Bucket=name)
    return {
        "KGPORTAL_S3_BUCKET": f"{name}/portal",
        "KGPORTAL_S3_ENDPOINT": s3_server.meta.endpoint_url,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@pytest.fixture
def in_bucket(bucket, settings, monkeypatch):
    """This process keeps its files in a new bucket."""
    for name, value in bucket.items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": storage()}
    return bucket
