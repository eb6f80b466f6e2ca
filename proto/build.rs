//! Generates the messages, their JSON form and the service, without needing protoc.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=shaderd");
    let descriptors = protox::compile(["shaderd/v1/shaderd.proto"], ["."])?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;

    let grpc = env::var_os("CARGO_FEATURE_GRPC").is_some();
    let mut builder = tonic_prost_build::configure()
        .build_client(grpc)
        .build_server(grpc)
        .btree_map(".")
        .skip_debug([".shaderd.v1.RemoteOverrides"])
        .message_attribute(".", "#[derive(serde::Serialize, serde::Deserialize)] #[serde(default)]")
        .enum_attribute(".", "#[derive(serde::Serialize, serde::Deserialize)]");
    for message in descriptors.file.iter().flat_map(|file| &file.message_type) {
        for field in &message.field {
            let omit_if = match (message.name(), field.name()) {
                _ if field.proto3_optional() => "Option::is_none",
                ("Member", "array" | "members")
                | ("Layout", "input_signature" | "output_signature" | "computed_workgroup_sizes")
                | (_, "stages" | "notes") => "Vec::is_empty",
                _ => continue,
            };
            let path = format!(".shaderd.v1.{}.{}", message.name(), field.name());
            builder = builder.field_attribute(path, format!("#[serde(skip_serializing_if = {omit_if:?})]"));
        }
    }
    Ok(builder.compile_fds(descriptors)?)
}
