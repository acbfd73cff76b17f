from tests.project import pairs


def test_a_data_file_stands_for_the_spec_that_init_wrote(project):
    project.write("cases.csv", pairs(40))
    project.cli("init", "cases.csv")
    project.run()
    before = project.cases("library:cases", "--split=test")

    project.write("cases.csv", pairs(42))
    assert project.cases("cases.csv", "--split=test") == before
    assert "datasets/cases.yaml" in project.cli("run", "cases.csv").stderr
    assert project.cases("library:cases@2", "--split=test") == before


def test_another_name_or_another_file_leaves_the_spec_out(project):
    project.write("cases.csv", pairs(40))
    project.write("elsewhere/cases.csv", pairs(40))
    project.cli("init", "cases.csv", "--seed=7")
    assert project.preview("cases.csv")["seed"] == 7
    assert project.preview("cases.csv", "--name=other")["seed"] != 7
    assert project.preview("elsewhere/cases.csv")["seed"] != 7


def test_a_typo_in_the_spec_does_not_let_its_file_run_without_it(project):
    project.write("cases.csv", pairs(40))
    project.spec("cases", source="cases.csv", stabel=True)
    assert "unknown key 'stabel'" in project.refusal("run", "cases.csv", code=2)
    assert project.run("cases.csv", "--name=other")["version"] == 1


def test_a_name_is_pointed_to_its_spec(project):
    project.spec("support", source="tickets.csv")
    assert "datasets/support.yaml" in project.refusal("run", "support", code=2)
