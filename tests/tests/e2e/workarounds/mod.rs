//! Each file in `tests/workarounds` shows a fault of another project. shaderd must get it right, and the other project alone
//! must still get it wrong. docs/workarounds.md lists them, and explains the lines at the top of each.

mod checks;
mod upstream;

use std::collections::BTreeSet;
use std::path::PathBuf;

use shaderd_tests::{Project, files_under, tools};

struct Case {
    name: String,
    text: String,
    project: Project,
}

impl Case {
    /// `SHADERD_TEST_CASE` picks those whose names hold it.
    fn all() -> impl Iterator<Item = Self> {
        let wanted = std::env::var("SHADERD_TEST_CASE").unwrap_or_default();
        let files = files_under(&folder());
        let (helpers, cases): (Vec<_>, Vec<_>) = files.into_iter().partition(|(name, _)| name.starts_with("include/"));
        cases.into_iter().filter(move |(name, _)| name.contains(&wanted)).map(move |(name, bytes)| {
            let project = Project::new("");
            for (name, bytes) in &helpers {
                project.write(name, bytes);
            }
            project.write(&name, &bytes);
            Self { name, text: String::from_utf8(bytes).unwrap(), project }
        })
    }

    /// The values of the lines `// KEY: VALUE`.
    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        let comments = self.text.lines().filter_map(|line| line.strip_prefix("// "));
        comments.filter_map(move |comment| comment.strip_prefix(key)?.strip_prefix(": "))
    }

    fn by_shaderd(&self) -> Result<Vec<u8>, String> {
        let [target, shader, manifest] =
            ["target", "shader", "manifest"].map(|key| Vec::from_iter(self.values(key)).join("\n"));
        let name = &self.name;
        let tables = format!("[targets.only]\n{target}\n[[shader]]\nsource = '{name}'\n{shader}\n{manifest}");
        self.project.write("shaderd.toml", tables);
        let run = self.project.run("build --no-daemon");
        if run.code != Some(0) || run.stderr.contains("not optimised") {
            return Err(run.stderr);
        }
        Ok(fs_err::read(self.project.out(self.project.index()[0]["artifact"].as_str().unwrap())).unwrap())
    }

    fn check_shaderd(&self) -> Result<(), String> {
        match (self.by_shaderd(), self.values("refused with").next()) {
            (Err(error), Some(phrase)) if error.contains(phrase) => Ok(()),
            (Ok(_), Some(_)) => Err("it is not refused".to_owned()),
            (code, _) => checks::judge(self, &code?),
        }
    }

    fn check_upstream(&self) -> Result<(), String> {
        let verdict = upstream::run(self).and_then(|code| checks::judge(self, &code));
        let sign = self.values("fault").next();
        match (verdict, sign, self.values("only in").next()) {
            (Ok(()), None, Some(linked)) if self.project.run("toolchain list").text().contains(linked) => Ok(()),
            (Ok(()), ..) => {
                Err("upstream has mended it, so the workaround can go once that release is linked".to_owned())
            }
            (Err(fault), Some(sign), None) if fault.contains(sign) => Ok(()),
            (Err(fault), ..) => Err(format!("upstream fails in another way: {fault}")),
        }
    }
}

fn folder() -> PathBuf {
    tools::repository().join("tests/workarounds")
}

#[track_caller]
fn assert_of_each(check: fn(&Case) -> Result<(), String>) {
    let verdicts =
        Vec::from_iter(Case::all().map(|case| check(&case).map_err(|fault| format!("{}: {fault}", case.name))));
    let faults = Vec::from_iter(verdicts.iter().filter_map(|verdict| verdict.clone().err()));
    assert!(!verdicts.is_empty() && faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn shaderd_gets_each_case_right() {
    assert_of_each(Case::check_shaderd);
}

#[test]
fn each_workaround_is_still_needed() {
    assert_of_each(Case::check_upstream);
}

#[test]
fn the_table_has_each_case_and_each_patch_has_a_case() {
    let stem = |path: String| path.rsplit('/').next().unwrap().split('.').next().unwrap().to_owned();
    let cases = files_under(&folder()).into_keys().filter(|name| !name.starts_with("include/"));
    let cases = BTreeSet::from_iter(cases.map(stem));
    let page = fs_err::read_to_string(tools::repository().join("docs/workarounds.md")).unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("The faults")).unwrap();
    let rows = table.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once("` |")?.0.to_owned()));
    assert_eq!(BTreeSet::from_iter(rows), cases);
    for (patch, text) in files_under(&tools::repository().join("compiler/native/patches")) {
        assert!(cases.contains(&stem(patch.clone())) || text.starts_with(b"For speed alone"), "{patch}");
    }
}
