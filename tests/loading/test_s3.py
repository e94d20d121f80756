"""s3:// against a local server."""

import os
import zipfile

import pytest

import evalstats_core as es
from known import EXAMPLES


@pytest.fixture(scope="module")
def s3():
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "fake")
        s3fs.S3FileSystem.clear_instance_cache()
        system = s3fs.S3FileSystem()
        system.mkdir("bucket")
        yield system
        s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def test_a_folder_gives_the_same_report(s3):
    s3.put(str(EXAMPLES / "logs"), "bucket/logs", recursive=True)
    result = es.report("s3://bucket/logs")
    assert result.to_dict() == es.report(EXAMPLES / "logs").to_dict()
    result.save("s3://bucket/out/report.md")
    assert s3.cat("bucket/out/report.md").decode() == result.render("markdown")


def test_only_the_members_needed_are_fetched(s3, tmp_path, monkeypatch):
    import s3fs

    source = next((EXAMPLES / "logs/inspect").glob("*reading*"))
    (tmp_path / "big.eval").write_bytes(source.read_bytes())
    with zipfile.ZipFile(tmp_path / "big.eval", "a") as log:
        log.writestr("samples/1_epoch_1/events/0.json", os.urandom(20_000_000))
    s3.put(str(tmp_path / "big.eval"), "bucket/big/big.eval")
    fetched, fetch = [], s3fs.S3File._fetch_range
    monkeypatch.setattr(s3fs.S3File, "_fetch_range", lambda *given: fetched.append(fetch(*given)) or fetched[-1])
    assert es.score("s3://bucket/big").to_dict() == es.score(source).to_dict()
    assert 0 < sum(map(len, fetched)) < 2_000_000


def test_a_missing_folder(s3):
    with pytest.raises(es.InputError, match="s3://bucket/nothing does not exist"):
        es.load("s3://bucket/nothing")
