import pytest
from grammar.data_files import write_files
from grammar.talking import planning


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("files"))


@pytest.fixture
def chat(folder):
    return planning(folder)
