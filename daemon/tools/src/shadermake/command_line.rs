//! ShaderMake's own options. One run of it builds for one platform.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use shaderd_engine::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Platform {
    Dxbc,
    Dxil,
    Spirv,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MemoryLayout {
    Dx,
    Gl,
    Scalar,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true, rename_all = "camelCase")]
pub struct CommandLine {
    #[arg(short, long, default_value = "SPIRV")]
    pub platform: Platform,
    #[arg(short, long)]
    pub config: Option<PathBuf>,
    #[arg(long)]
    pub source_dir: Option<PathBuf>,
    #[arg(short = 'I', long)]
    pub include: Vec<PathBuf>,
    #[arg(long)]
    pub ignore_config_dir: bool,
    #[arg(short = 'D', long)]
    pub define: Vec<String>,

    #[arg(short, long)]
    pub out: Option<String>,
    #[arg(long)]
    pub output_ext: Option<String>,
    #[arg(long)]
    pub flatten: bool,
    #[arg(short = 'b', long)]
    pub binary: bool,
    #[arg(short = 'h', long)]
    pub header: bool,
    #[arg(short = 'B', long)]
    pub binary_blob: bool,
    #[arg(short = 'H', long)]
    pub header_blob: bool,

    #[arg(long)]
    pub compiler: Option<PathBuf>,
    #[arg(long)]
    pub slang: bool,
    #[arg(long = "slangHLSL")]
    pub slang_hlsl: bool,
    #[arg(short = 'm', long, default_value = "6_5")]
    pub shader_model: String,
    #[arg(short = 'O', long, default_value = "3")]
    pub optimization: String,
    #[arg(short = 'X', long, allow_hyphen_values = true)]
    pub compiler_options: Vec<String>,
    #[arg(long = "WX")]
    pub warnings_are_errors: bool,
    #[arg(long)]
    pub all_resources_bound: bool,
    #[arg(long = "PDB")]
    pub pdb: bool,
    #[arg(long = "embedPDB")]
    pub embed_pdb: bool,
    #[arg(long)]
    pub strip_reflection: bool,
    #[arg(long)]
    pub matrix_row_major: bool,
    #[arg(long)]
    pub hlsl2021: bool,

    #[arg(long)]
    pub vulkan_memory_layout: Option<MemoryLayout>,
    #[arg(long, default_value = "1.3", value_parser = ["1.0", "1.1", "1.1spirv1.4", "1.2", "1.3", "1.4"])]
    pub vulkan_version: String,
    #[arg(long)]
    pub spirv_ext: Vec<String>,
    #[arg(long, default_value_t = 100)]
    pub s_reg_shift: u32,
    #[arg(long, default_value_t = 200)]
    pub t_reg_shift: u32,
    #[arg(long, default_value_t = 300)]
    pub b_reg_shift: u32,
    #[arg(long, default_value_t = 400)]
    pub u_reg_shift: u32,
    #[arg(long)]
    pub no_reg_shifts: bool,

    /// The options that only say how ShaderMake is to go about its work.
    #[arg(short = 'f', long = "force", aliases = ["serial", "continue", "colorize", "verbose", "compactProgress", "useAPI"])]
    _switches: bool,
    #[arg(long = "project", aliases = ["relaxedInclude", "retryCount"])]
    _settings: Option<String>,
}

impl CommandLine {
    /// A `--` stands between two command lines, and each may start with the program. With no words there is one, of defaults.
    pub fn parse_all(words: &[String]) -> Result<Vec<Self>> {
        words.split(|word| word == "--").map(Self::parse_one).collect()
    }

    fn parse_one(words: &[String]) -> Result<Self> {
        let has_program =
            words.first().is_some_and(|word| word.to_lowercase().contains("shadermake") && !word.starts_with('-'));
        Self::try_parse_from(&words[usize::from(has_program)..]).map_err(|error| {
            let text = error.to_string();
            let problem = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            Error::invalid(Vec::from_iter(problem.split_whitespace()).join(" ")).context("ShaderMake's command line")
        })
    }

    /// Whether it says which files to write, as every real one does.
    pub fn writes_files(&self) -> bool {
        self.out.is_some() || self.binary || self.header || self.binary_blob || self.header_blob
    }
}

/// One call of ShaderMake, which becomes a target.
pub struct Invocation {
    pub command: CommandLine,
    /// These two stand for the command line's own, and are from the root.
    pub source_dir: String,
    pub include: Vec<String>,
}
