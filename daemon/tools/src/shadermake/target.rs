//! The manifest's keys for what ShaderMake would tell its compiler.

use shaderd_compiler::Format;
use shaderd_engine::{Error, Result};
use toml::Value;

use super::command_line::{CommandLine, MemoryLayout, Platform};
use super::config::{Options, words};
use super::table::TableText;

/// ShaderMake shifts the registers of no other spaces.
const SHIFTED_SPACES: u32 = 8;
const USUAL_SPIRV_EXTENSIONS: [&str; 2] = ["SPV_EXT_descriptor_indexing", "KHR"];
const OPTIMIZATION_LEVELS: [&str; 4] = ["0", "1", "2", "3"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    Dxc,
    Slang,
    /// The project is written for DXC, and the command line names no compiler.
    SlangForDxc,
}

#[derive(Clone, Copy)]
pub struct Target<'a>(pub &'a CommandLine);

/// The keys that a config's line can give other values than the command line does.
#[derive(PartialEq)]
struct Settings {
    /// `None` where the compiler takes none.
    version: Option<String>,
    optimizes: bool,
    args: Vec<String>,
}

impl Target<'_> {
    pub fn compiler(self) -> Compiler {
        match self.0 {
            CommandLine { slang: true, .. } => Compiler::Slang,
            CommandLine { compiler: None, platform: Platform::Spirv, .. } => Compiler::SlangForDxc,
            _ => Compiler::Dxc,
        }
    }

    pub fn format(self) -> Format {
        if self.0.platform == Platform::Spirv { Format::Spirv } else { Format::Dxil }
    }

    /// The target's table, without its `defines`. What can't be carried over is added to `warnings`.
    pub fn table(self, warnings: &mut Vec<String>) -> Result<TableText> {
        let command = self.0;
        let mut table = TableText::default();
        table.set("format", self.format().to_string());
        match self.compiler() {
            Compiler::Dxc => table.set("compiler", "dxc"),
            Compiler::Slang => table.set("compiler", "slang"),
            Compiler::SlangForDxc => table.set("dialect", "dxc"),
        }
        let Settings { version, optimizes, args } = self.settings(&Options::default())?;
        if let Some(version) = version {
            table.set("version", version);
        }
        if self.format() == Format::Spirv {
            self.set_vulkan_keys(&mut table);
        }
        if !optimizes {
            table.set("optimize", "none");
        }
        if command.matrix_row_major {
            table.set("matrix_order", "row");
        }
        if command.warnings_are_errors {
            table.set("warnings_as_errors", true);
        }
        if command.pdb || (command.embed_pdb && !self.can_embed_pdb()) {
            table.set("debug", true);
        }
        if !args.is_empty() {
            table.set("args", args);
        }
        self.warn_of_left_out(&command.optimization, &command.compiler_options, warnings);
        Ok(table)
    }

    /// Sets the keys in which a line differs from its target.
    pub fn set_line_keys(self, options: &Options, table: &mut TableText, warnings: &mut Vec<String>) -> Result<()> {
        let (usual, own) = (self.settings(&Options::default())?, self.settings(options)?);
        if own.version != usual.version {
            table.set("version", own.version.unwrap_or_default());
        }
        if own.optimizes != usual.optimizes {
            table.set("optimize", if own.optimizes { "performance" } else { "none" });
        }
        if own.args != usual.args {
            table.set("args", own.args);
        }
        if let (Some(model), None) = (&options.shader_model, usual.version) {
            warnings.push(format!("`-m {model}` is left out: Slang's SPIR-V has no shader model"));
        }
        self.warn_of_left_out(options.optimization.as_deref().unwrap_or("3"), self.options_of_line(options), warnings);
        Ok(())
    }

    fn warn_of_left_out(self, level: &str, compiler_options: &[String], warnings: &mut Vec<String>) {
        if self.compiler() != Compiler::Dxc && matches!(level, "1" | "2") {
            warnings.push(format!("`-O {level}` becomes full optimisation"));
        }
        if self.compiler() == Compiler::SlangForDxc && !compiler_options.is_empty() {
            let options = compiler_options.join(" ");
            warnings.push(format!("`{options}` is left out: it is for DXC, and no `--compiler` is named"));
        }
    }

    fn set_vulkan_keys(self, table: &mut TableText) {
        let command = self.0;
        let (vulkan, spirv) = command.vulkan_version.split_once("spirv").unwrap_or((&command.vulkan_version, ""));
        table.set("env", format!("vulkan{vulkan}"));
        if !spirv.is_empty() {
            table.set("spirv", spirv);
        }
        match command.vulkan_memory_layout {
            Some(MemoryLayout::Dx) => table.set("buffer_layout", "d3d"),
            Some(MemoryLayout::Gl) => table.set("buffer_layout", "standard"),
            Some(MemoryLayout::Scalar) => table.set("buffer_layout", "scalar"),
            None => {}
        }
        if !command.no_reg_shifts {
            let shifts = [
                ("s", command.s_reg_shift),
                ("t", command.t_reg_shift),
                ("b", command.b_reg_shift),
                ("u", command.u_reg_shift),
                ("spaces", SHIFTED_SPACES),
            ];
            table.set_table("register_shifts", shifts.map(|(key, number)| (key, Value::from(number))));
        }
    }

    fn settings(self, options: &Options) -> Result<Settings> {
        let command = self.0;
        let level = options.optimization.as_deref().unwrap_or(&command.optimization);
        if !OPTIMIZATION_LEVELS.contains(&level) {
            return Err(Error::unknown("optimisation level", level, OPTIMIZATION_LEVELS));
        }
        let model = options.shader_model.as_ref().unwrap_or(&command.shader_model).replace('_', ".");
        let has_model = self.compiler() == Compiler::Dxc || self.format() == Format::Dxil;
        let models = shaderd_compiler::target(Format::Dxil).versions;
        if has_model && !models.contains(&model.as_str()) {
            return Err(Error::unknown("shader model", &model, models.iter().copied()));
        }
        let mut args = match self.compiler() {
            Compiler::Dxc => self.dxc_arguments(&model, level),
            Compiler::Slang => self.slang_arguments(),
            Compiler::SlangForDxc => Vec::new(),
        };
        if self.compiler() != Compiler::SlangForDxc {
            args.extend(
                command.compiler_options.iter().chain(self.options_of_line(options)).flat_map(|text| words(text)),
            );
        }
        Ok(Settings { version: has_model.then_some(model), optimizes: level != "0", args })
    }

    fn options_of_line(self, options: &Options) -> &[String] {
        if self.format() == Format::Spirv { &options.for_spirv } else { &options.for_dxil }
    }

    fn can_embed_pdb(self) -> bool {
        self.compiler() == Compiler::Dxc && self.format() == Format::Dxil
    }

    fn dxc_arguments(self, model: &str, level: &str) -> Vec<String> {
        let command = self.0;
        let is_dxil = self.format() == Format::Dxil;
        let options = [
            (level == "1", "-O1"),
            (level == "2", "-O2"),
            (model >= "6.2", "-enable-16bit-types"),
            (command.all_resources_bound, "-all_resources_bound"),
            (command.hlsl2021, "-HV 2021"),
            (is_dxil && command.embed_pdb && !command.pdb, "-Zi -Zsb"),
            (is_dxil && command.embed_pdb, "-Qembed_debug"),
            (is_dxil && command.strip_reflection, "-Qstrip_reflect"),
        ];
        let mut arguments = chosen(&options);
        if !is_dxil {
            let extensions = USUAL_SPIRV_EXTENSIONS.into_iter().chain(command.spirv_ext.iter().map(String::as_str));
            arguments.extend(extensions.map(|name| format!("-fspv-extension={name}")));
        }
        arguments
    }

    fn slang_arguments(self) -> Vec<String> {
        chosen(&[(self.0.slang_hlsl, "-unscoped-enum"), (self.format() == Format::Spirv, "-fvk-use-entrypoint-name")])
    }
}

fn chosen(options: &[(bool, &str)]) -> Vec<String> {
    options.iter().filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, text)| words(text)).collect()
}
