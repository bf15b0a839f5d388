import pytest

from harness import MPI_LIBRARIES, Workshop


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture(scope="module")
def module_shop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="module", params=MPI_LIBRARIES)
def mpi(request):
    return request.param
