//! Makes a case's code with the other projects alone.

use std::error::Error;
use std::process::Command;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaderd_tests::{Run, tools};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::compile::hlsl::HlslShaderModel;
use spirv_cross2::compile::msl::MslVersion;
use spirv_cross2::targets::{Glsl, Hlsl, Msl};
use spirv_cross2::{Compiler, Module};

use super::Case;
use super::checks::is_spirv;

pub fn run(case: &Case) -> Result<Vec<u8>, String> {
    run_steps(case, case.values("upstream").next().expect("each case has that line"), &case.name)
}

/// The steps are parted by `|`, and each takes what the one before has made.
pub fn run_steps(case: &Case, steps: &str, input: &str) -> Result<Vec<u8>, String> {
    let project = &case.project;
    let mut input = input.to_owned();
    for (number, step) in steps.split(" | ").enumerate() {
        let output = format!("step{number}");
        let code = fs_err::read(project.path(&input)).unwrap();
        match Vec::from_iter(step.split(' '))[..] {
            ["naga", format] => project.write(&output, naga(&code, format).map_err(|error| format!("{error:?}"))?),
            ["spirv-cross", format, ref settings @ ..] => {
                project.write(&output, cross(&code, format, settings).map_err(|error| error.to_string())?);
            }
            ["wesl"] => project.write(&output, link(&code).map_err(|error| error.to_string())?),
            [program, ref arguments @ ..] => {
                let mut command = match program {
                    "slangc" => tools::command(tools::slang_folder().join(program).to_str().unwrap()),
                    "g++" => Command::new(program),
                    _ => tools::command(program),
                };
                // A program that only checks its input writes nothing.
                project.write(&output, code);
                succeeded(Run::of(command.args(arguments).args([&input, "-o", &output]).current_dir(&project.root)))?;
            }
            [] => unreachable!("a split gives at least one part"),
        }
        input = output;
    }
    Ok(fs_err::read(project.path(&input)).unwrap())
}

pub fn succeeded(run: Run) -> Result<Run, String> {
    match run.code {
        Some(0) => Ok(run),
        Some(_) => Err(run.text() + &run.stderr),
        None => Err("it crashes".to_owned()),
    }
}

fn naga(code: &[u8], format: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let module = if is_spirv(code) {
        let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
        naga::front::spv::parse_u8_slice(code, &options)?
    } else {
        naga::front::wgsl::parse_str(std::str::from_utf8(code)?)?
    };
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    if format == "wgsl" {
        return Ok(naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty())?.into_bytes());
    }
    let words = naga::back::spv::write_vec(&module, &info, &Default::default(), None)?;
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn link(source: &[u8]) -> Result<String, Box<dyn Error>> {
    let (root, mut resolver) = (wesl::ModulePath::new_root(), wesl::VirtualResolver::new());
    resolver.add_module(root.clone(), std::str::from_utf8(source)?.into());
    Ok(wesl::compile(&root, &resolver, &wesl::EscapeMangler, &Default::default())?.syntax.to_string())
}

fn cross(code: &[u8], format: &str, settings: &[&str]) -> Result<String, Box<dyn Error>> {
    let words = Vec::from_iter(code.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let module = Module::from_words(&words);
    let version = match format {
        "hlsl" => {
            let mut options = Hlsl::options();
            options.shader_model = HlslShaderModel::ShaderModel6_0;
            options.common.force_temporary = settings.contains(&"temporaries");
            return Ok(Compiler::<Hlsl>::new(module)?.compile(&options)?.to_string());
        }
        "msl" => {
            let mut options = Msl::options();
            options.version = MslVersion { major: 2, minor: 3, patch: 0 };
            return Ok(Compiler::<Msl>::new(module)?.compile(&options)?.to_string());
        }
        "glsl330" => GlslVersion::Glsl330,
        "glsl450" => GlslVersion::Glsl450,
        "essl300" => GlslVersion::Glsl300Es,
        "essl310" => GlslVersion::Glsl310Es,
        other => panic!("`{other}` is no format"),
    };
    let mut options = Glsl::options();
    options.version = version;
    let views = settings.iter().find_map(|setting| setting.strip_prefix("views="));
    options.ovr_multiview_view_count = views.map_or(0, |views| views.parse().unwrap());
    options.force_flattened_io_blocks = settings.contains(&"flatten");
    Ok(Compiler::<Glsl>::new(module)?.compile(&options)?.to_string())
}
