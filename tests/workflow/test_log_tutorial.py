from tests.workflow.driver import follow_tutorial, visible_text


def test_the_log_tutorial(tmp_path):
    printed = follow_tutorial("logs.md", tmp_path).stdout
    assert "clearly beats the logged behaviour" in printed and "if wear <= " in printed
    assert printed.endswith("worn out: mend\n")
    assert "Where the log is thin" in visible_text(tmp_path / "reports/index.html")
