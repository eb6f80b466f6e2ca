//! Running a program on the farm.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use tonic::Status;

use super::cas::{File, succeeded};
use super::connection::Connection;
use super::link::Link;
use super::retry::within;
use crate::reapi::execution_client::ExecutionClient;
use crate::reapi::{
    self, ActionResult, Command, Digest, Directory, DirectoryNode, ExecuteRequest, ExecuteResponse, FileNode, Function,
    OutputFile, Platform, longrunning, platform,
};

const MAX_QUOTED_CHARS: usize = 300;

/// A command that runs in a folder with only its inputs, and writes one file.
pub struct Action {
    /// The inputs that other actions have too. One action sends them, while the others wait.
    pub shared: Vec<Arc<File>>,
    pub own: Vec<Arc<File>>,
    pub arguments: Vec<String>,
    pub output: String,
    pub platform: BTreeMap<String, String>,
    pub timeout: Duration,
}

/// How an action ended, if the farm did not lose it.
pub(super) enum Outcome {
    Output(Vec<u8>),
    Failed { reason: String },
}

/// The encoded messages that describe an action to a server.
pub(super) struct Messages {
    pub action: Arc<File>,
    command: Arc<File>,
    /// Each comes after those inside it, so the root is last.
    input_folders: Vec<Arc<File>>,
}

impl Action {
    pub(super) async fn run(
        &self,
        connection: &Connection,
        sending_shared: &tokio::sync::Mutex<()>,
    ) -> Result<Outcome, Status> {
        let function = connection.function;
        let messages = self.messages(function);

        let turn = sending_shared.lock().await;
        connection.upload(self.shared.iter()).await?;
        drop(turn);
        connection.upload(self.own.iter().chain(messages.files())).await?;

        let request = ExecuteRequest {
            instance_name: connection.server.instance.clone(),
            action_digest: Some(messages.action.digest(function).clone()),
            skip_cache_lookup: true,
            digest_function: function as i32,
            ..Default::default()
        };
        let server = &connection.server;
        let execute = server.call(async || await_result(server, request.clone()).await);
        let result = within(self.timeout + server.timeout, execute).await?;
        self.outcome(connection, &result).await
    }

    async fn outcome(&self, connection: &Connection, result: &ActionResult) -> Result<Outcome, Status> {
        if result.exit_code != 0 {
            let cause =
                last_stderr_line(connection, result).await.map(|line| format!(": {line:?}")).unwrap_or_default();
            return Ok(Outcome::Failed {
                reason: format!("an action failed with exit code {}{cause}", result.exit_code),
            });
        }
        let Some(digest) = output_at(&result.output_files, &self.output) else {
            return Ok(Outcome::Failed { reason: "an action left no output".to_owned() });
        };
        let output = connection.download_one(digest).await?;
        output.map(Outcome::Output).ok_or_else(|| Status::data_loss("an action's output is missing or damaged"))
    }

    fn messages(&self, function: Function) -> Messages {
        let files = Vec::from_iter(self.shared.iter().chain(&self.own).map(|file| (file.name(), &**file)));
        let mut subfolders = Vec::new();
        let root = describe_folder(&files, function, &mut subfolders);
        let properties = self
            .platform
            .iter()
            .map(|(name, value)| platform::Property { name: name.clone(), value: value.clone() })
            .collect();
        let platform = Some(Platform { properties });
        #[expect(deprecated, reason = "servers before version 2.2 read these")]
        let command = Command {
            arguments: self.arguments.clone(),
            output_paths: vec![self.output.clone()],
            output_files: vec![self.output.clone()],
            platform: platform.clone(),
            ..Command::default()
        };
        let timeout =
            Some(bazel_remote_apis::google::protobuf::Duration { seconds: self.timeout.as_secs() as i64, nanos: 0 });
        // Some servers would otherwise keep a failure.
        let action = reapi::Action { timeout, platform, do_not_cache: true, ..Default::default() };
        let mut messages = Messages::encode(function, &command, &root, action);
        messages.input_folders.splice(..0, subfolders);
        messages
    }
}

/// `files` have their paths from this folder. The description of each folder inside it is added to `subfolders`.
fn describe_folder(files: &[(&str, &File)], function: Function, subfolders: &mut Vec<Arc<File>>) -> Directory {
    let mut folder = Directory::default();
    let mut inside: BTreeMap<&str, Vec<(&str, &File)>> = BTreeMap::new();
    for &(path, file) in files {
        match path.split_once('/') {
            Some((name, rest)) => inside.entry(name).or_default().push((rest, file)),
            None => folder.files.push(FileNode {
                name: path.to_owned(),
                digest: Some(file.digest(function).clone()),
                is_executable: true,
                node_properties: None,
            }),
        }
    }
    folder.files.sort_by(|a, b| a.name.cmp(&b.name));
    for (name, files) in inside {
        let encoded = File::new("", describe_folder(&files, function, subfolders).encode_to_vec());
        folder
            .directories
            .push(DirectoryNode { name: name.to_owned(), digest: Some(encoded.digest(function).clone()) });
        subfolders.push(encoded);
    }
    folder
}

impl Messages {
    pub fn encode(function: Function, command: &Command, input_folder: &Directory, mut action: reapi::Action) -> Self {
        let command = File::new("", command.encode_to_vec());
        let input_folder = File::new("", input_folder.encode_to_vec());
        action.command_digest = Some(command.digest(function).clone());
        action.input_root_digest = Some(input_folder.digest(function).clone());
        Self { action: File::new("", action.encode_to_vec()), command, input_folders: vec![input_folder] }
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        [&self.action, &self.command].into_iter().chain(&self.input_folders)
    }
}

/// Finds an output by its path, since a reply lists its files in no order.
pub(super) fn output_at<'a>(files: &'a [OutputFile], path: &str) -> Option<&'a Digest> {
    files.iter().find(|file| file.path == path)?.digest.as_ref()
}

/// The last line of a failed action's stderr, which a server may send inline or as a blob.
async fn last_stderr_line(connection: &Connection, result: &ActionResult) -> Option<String> {
    let stderr = match &result.stderr_digest {
        Some(digest) if result.stderr_raw.is_empty() => connection.download_one(digest).await.ok()??,
        _ => result.stderr_raw.to_vec(),
    };
    Some(String::from_utf8_lossy(&stderr).trim().lines().last()?.chars().take(MAX_QUOTED_CHARS).collect())
}

async fn await_result(server: &Link, request: ExecuteRequest) -> Result<ActionResult, Status> {
    let mut updates = ExecutionClient::new(server.channel()).execute(server.request(request)).await?.into_inner();
    while let Some(operation) = updates.message().await? {
        if !operation.done {
            continue;
        }
        match operation.result {
            Some(longrunning::operation::Result::Response(any)) => {
                let response =
                    ExecuteResponse::decode(&any.value[..]).map_err(|error| Status::internal(error.to_string()))?;
                // A missing input can come as a status beside an exit code of 0.
                succeeded(response.status)?;
                return Ok(response.result.unwrap_or_default());
            }
            Some(longrunning::operation::Result::Error(status)) => succeeded(Some(status))?,
            None => {}
        }
    }
    Err(Status::aborted("the server lost an action"))
}
