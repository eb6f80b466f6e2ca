//! Slang projects with imports beside ninja + slangc, and the cost of more targets.

use shaderd_tests::{Project, tools};

use crate::measure::{figure, time, timed};
use crate::series::Series;
use crate::sides::Sides;
use crate::three_builds::{self, Helper};

/// Each variant imports slangpy's module for printing, which is far larger than the kernel.
const PRINTING_KERNEL: &str = "
    --- shaderd.toml
    [[shader]]
    source = 'shaders/kernel.slang'
    entry = 'main'
    stage = 'compute'
    defines = { SGL_ENABLE_PRINT = 1 }
    axes = { ELEMENT = ['int', 'uint', 'float', 'int64_t'], GROUP = [32, 64, 128, 256], STRIDE = [1, 2, 4, 8] }
    --- shaders/kernel.slang
    import print;
    StructuredBuffer<ELEMENT> values;
    [numthreads(GROUP, 1, 1)]
    void main(uint index : SV_DispatchThreadID) { print(\"{}: {}\", index, values[index * STRIDE]); }
";

pub fn run(sides: Sides) {
    let helper = Helper { path: "shaders/lights.slang", anchor: "struct Spot", from: "cone.y", to: "0.5 * cone.y" };
    slang("examples/slang", sides, &Project::example("slang"), "shaders/surface.slang", "", &helper);

    let project = Project::new(PRINTING_KERNEL);
    let helper = Helper { path: "shaders/print.slang", anchor: "extension int64_t", from: ">> 32", to: ">> 31" };
    project
        .write(helper.path, fs_err::read(tools::older_slang_folder().join("shaders/sgl/device/print.slang")).unwrap());
    let flags = "-stage compute -DSGL_ENABLE_PRINT=1";
    slang("a kernel that imports slangpy's print", sides, &project, "shaders/kernel.slang", flags, &helper);

    six_targets(sides);
}

fn six_targets(sides: Sides) {
    let cold = |targets: &str| {
        let project = Project::example("lit");
        project.write("shaderd.toml", project.read("shaderd.toml") + targets);
        timed(&mut sides.build_command(&project)).0
    };
    let five_more: String = ["glsl", "essl", "msl", "hlsl", "wgsl"]
        .map(|format| format!("[targets.{format}]\nformat = '{format}'\n"))
        .concat();
    let one = cold("");
    let six = cold(&five_more);
    println!("\nexamples/lit, cold");
    time("one target", one);
    time("six targets", six);
    figure("six, as a multiple of one", format!("{:.1}", six.div_duration_f64(one)));
}

/// Neither side optimises: this slangc has no optimiser.
fn slang(title: &str, sides: Sides, project: &Project, source: &str, flags: &str, helper: &Helper) {
    project.edit("shaderd.toml", "[[shader]]\n", "[[shader]]\noptimize = 'none'\n");
    write_ninja_file(project, source, flags);
    three_builds::race(Series::start(title, "ninja + slangc"), sides, project, helper);
}

/// slangc takes link-time constants from another module, which an .hlsl file is, and types by `-specialize`.
fn write_ninja_file(project: &Project, source: &str, flags: &str) {
    let command = format!("slangc $in -entry main $flags {flags} -I shaders -target spirv -O0 -depfile $out.d -o $out");
    let mut ninja = format!("rule slangc\n  command = {command}\n  depfile = $out.d\n  deps = gcc\n");
    let listed = Project::copy_of(&project.root);
    listed.run("build --no-daemon").success();
    for (number, entry) in listed.index().iter().enumerate() {
        let mut inputs = source.to_owned();
        let mut flags = String::new();
        for (axis, value) in entry["permutation"].as_object().unwrap() {
            let value = value.as_str().unwrap();
            match axis.as_str() {
                "kSamples" => {
                    let constants = format!("constants{number}.hlsl");
                    project.write(&constants, format!("export static const int {axis} = {value};"));
                    inputs = format!("{constants} {source}");
                }
                "L" => flags += &format!(" -specialize {value}"),
                _ => flags += &format!(" -D{axis}={value}"),
            }
        }
        ninja += &format!("build baseline/{number}.spv: slangc {inputs}\n  flags ={flags}\n");
    }
    project.write("build.ninja", ninja);
}
