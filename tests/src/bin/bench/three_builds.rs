//! The three builds by which FSR 2 and the Slang projects are compared: cold, after a comment, and after a helper's edit.

use shaderd_tests::{Project, memory, tools};

use crate::ggml::replace_after;
use crate::measure::{figure, megabytes};
use crate::series::Series;
use crate::sides::Sides;

/// A change to one function, in a file that every variant reads.
pub struct Helper {
    pub path: &'static str,
    /// The text that `from` comes after.
    pub anchor: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

pub const FSR2_HELPER: Helper =
    Helper { path: "shaders/ffx_fsr2_common.h", anchor: "RGBToPerceivedLuma(", from: "116.0f", to: "117.0f" };

/// The project must have a `build.ninja`.
pub fn race(mut series: Series, sides: Sides, project: &Project, helper: &Helper) -> Series {
    let Helper { path, anchor, from, to } = helper;
    series.build("cold", sides, project);
    project.write(path, format!("// A comment.\n{}", project.read(path)));
    series.build("a comment", sides, project);
    replace_after(project, path, anchor, from, to);
    series.build("a constant in one function", sides, project);
    figure("daemon, peak resident", megabytes(memory(project.daemon_pid(), "VmHWM")));
    project.run("build --verify").success();
    series
}

pub fn fsr2(sides: Sides, language: &str, axes: u32, debug: bool) -> Series {
    let project = Project::new("");
    tools::lay_out_fsr2(&project.root, &format!("{language} --axes={axes}{}", if debug { " --debug" } else { "" }));
    let title = format!("FSR 2, {}, {axes} axes{}", language.to_uppercase(), if debug { ", debug" } else { "" });
    let peer = if language == "glsl" { "ninja + glslc" } else { "ninja + slangc" };
    race(Series::start(&title, peer), sides, &project, &FSR2_HELPER)
}
