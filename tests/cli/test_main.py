import pytest

from workflow_lib.cli import init
from workflow_lib.cli.main import main


def failing_with(cause):
    def command(_):
        raise SystemError("a kernel returned a result with an exception set") from cause

    return command


def test_ctrl_c_inside_compiled_code_exits_with_130_and_other_faults_show(monkeypatch, capsys):
    nested = SystemError()
    nested.__cause__ = KeyboardInterrupt()
    for cause in (KeyboardInterrupt(), nested):
        monkeypatch.setattr(init, "main", failing_with(cause))
        assert main(["init"]) == 130 and not capsys.readouterr().err
    monkeypatch.setattr(init, "main", failing_with(MemoryError()))
    with pytest.raises(SystemError):
        main(["init"])
