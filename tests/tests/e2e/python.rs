//! The Python client. Its tests are in client/python/tests, and run here with this build's program and library.

use shaderd_tests::{Project, Run, tools};

#[test]
fn the_python_client_passes_its_tests() {
    let project = Project::new("");
    let mut python = tools::command("python");
    python.args(["-B", "-m", "unittest", "discover", "-s"]).arg(tools::repository().join("client/python/tests"));
    project.as_engine(&mut python).env("PYTHONPATH", tools::install_python_client(project.scratch("packages")));
    let printed = Run::of(python.current_dir(&project.root)).success().stderr;
    assert!(printed.contains("\nOK") && !printed.contains("Ran 0 tests"), "{printed}");
}
