//! Other drives and network shares, which Wine makes of links in its prefix.

use std::path::{Path, PathBuf};

use shaderd_tests::wine::Checkout;
use shaderd_tests::{Lines, Project, Run, symlink, tools};

/// Is removed when it is dropped.
struct Device(PathBuf);

impl Device {
    fn new(name: &str, folder: &Path) -> Self {
        let link = tools::repository().join("target/windows/wine/dosdevices").join(name);
        fs_err::create_dir_all(link.with_file_name("")).unwrap();
        let _ = std::fs::remove_file(&link);
        symlink(folder, &link).unwrap();
        Self(link)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn two_folders() -> Project {
    Project::new(
        r#"
        --- game/shaderd.toml
        [[shader]]
        source = "*.comp"
        --- game/a.comp
        #version 450
        #include "value.glsl"
        layout(binding = 0) buffer Data { int data; };
        void main() { data = VALUE; }
        --- lib/value.glsl
        #define VALUE 1
        "#,
    )
}

#[test]
fn a_project_on_a_share_is_built_and_is_watched_by_polling() {
    let linux = two_folders();
    let windows = Checkout::of(&linux);
    let _share = Device::new("unc/host/work", &windows.0.root);
    linux.run("build -C game -I lib --out build/shaders").success();
    let places = r"-C \\host\work\game -I \\host\work\lib --out \\host\work\build\shaders";
    Run::of(&mut windows.command(&format!("build {places}"))).success();
    assert_eq!(windows.differences_from(&linux), [""; 0]);

    let watch = Lines::spawn(&mut windows.command(&format!("watch --json {places}")));
    watch.next();
    windows.0.edit("lib/value.glsl", "1", "2");
    while watch.next_json()["updated"][0].is_null() {}
}

#[test]
fn headers_and_outputs_may_be_on_another_drive_than_the_project() {
    let linux = two_folders();
    let windows = Checkout::of(&linux);
    let _drive = Device::new("q:", &windows.0.path("game"));
    linux.run("build -C game -I lib --out build/shaders").success();
    Run::of(&mut windows.command(r"build -C Q:\ -I lib --out build\shaders --depfile a.d")).success();
    assert_eq!(windows.differences_from(&linux), [""; 0]);
    let depfile = windows.0.read("a.d");
    assert!(
        depfile.contains(" Q:/a.comp")
            && depfile.contains(&format!(" Z:{}", windows.0.path("lib/value.glsl").display())),
        "{depfile}"
    );
}
