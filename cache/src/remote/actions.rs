//! Running a program on the farm.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use prost::Message;
use tonic::Status;

use super::Remote;
use super::cas::{Connection, succeeded, within};
use crate::reapi::execution_client::ExecutionClient;
use crate::reapi::{
    self, ActionResult, Command, Digest, Directory, ExecuteRequest, ExecuteResponse, FileNode, Function, Platform,
    longrunning, platform,
};

const ATTEMPTS: usize = 2;
const MAX_QUOTED_CHARS: usize = 300;

/// An input. It is hashed once, however many actions it is in.
pub struct File {
    name: String,
    bytes: Vec<u8>,
    digests: [OnceLock<Digest>; 2],
}

impl File {
    pub fn new(name: &str, bytes: Vec<u8>) -> Arc<Self> {
        Self { name: name.to_owned(), bytes, digests: Default::default() }.into()
    }

    fn digest(&self, function: Function) -> &Digest {
        self.digests[usize::from(function == Function::Blake3)].get_or_init(|| function.digest(&self.bytes))
    }
}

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

impl Remote {
    /// The output; `None` if the action was lost twice or failed, or once `abandoned` is ready.
    pub fn execute(&self, action: &Action, abandoned: impl Future<Output = ()>) -> Option<Vec<u8>> {
        self.attempt_until(abandoned, async |connection| {
            for _ in 1..ATTEMPTS {
                if let Ok(output) = self.run(&connection, action).await {
                    return Ok(output);
                }
            }
            self.run(&connection, action).await
        })?
    }

    async fn run(&self, connection: &Connection, action: &Action) -> Result<Option<Vec<u8>>, Status> {
        let function = connection.function;
        let node = |file: &Arc<File>| FileNode {
            name: file.name.clone(),
            digest: Some(file.digest(function).clone()),
            is_executable: true,
            node_properties: None,
        };
        let mut files: Vec<_> = action.shared.iter().chain(&action.own).map(node).collect();
        files.sort_by(|a, b| a.name.cmp(&b.name));
        let properties = action
            .platform
            .iter()
            .map(|(name, value)| platform::Property { name: name.clone(), value: value.clone() })
            .collect();
        let platform = Some(Platform { properties });
        #[expect(deprecated, reason = "servers before version 2.2 read these")]
        let command = Command {
            arguments: action.arguments.clone(),
            output_paths: vec![action.output.clone()],
            output_files: vec![action.output.clone()],
            platform: platform.clone(),
            ..Command::default()
        };
        let timeout =
            Some(bazel_remote_apis::google::protobuf::Duration { seconds: action.timeout.as_secs() as i64, nanos: 0 });
        // Some servers would otherwise keep a failure.
        let messages = encode(
            function,
            &command,
            &Directory { files, ..Directory::default() },
            reapi::Action { timeout, platform, do_not_cache: true, ..Default::default() },
        );

        let send = async |files: &[Arc<File>]| {
            connection.upload(&Vec::from_iter(files.iter().map(|file| blob(file, function)))).await
        };
        let turn = self.sending_shared.lock().await;
        send(&action.shared).await?;
        drop(turn);
        send(&[&action.own[..], &messages].concat()).await?;

        let action_digest = Some(messages[0].digest(function).clone());
        let request = ExecuteRequest {
            instance_name: connection.instance.clone(),
            action_digest,
            skip_cache_lookup: true,
            digest_function: function as i32,
            ..Default::default()
        };
        let response = within(action.timeout + self.settings.timeout, await_response(connection, request)).await?;
        // A missing input can come as a status beside an exit code of 0.
        succeeded(response.status)?;
        let result = response.result.unwrap_or_default();
        let Some(digest) =
            result.output_files.first().and_then(|file| file.digest.as_ref()).filter(|_| result.exit_code == 0)
        else {
            let cause = last_words(connection, &result).await.map(|line| format!(": {line:?}")).unwrap_or_default();
            self.warn(format!("an action failed with exit code {}{cause}", result.exit_code));
            return Ok(None);
        };
        let output = connection.download([digest].into_iter()).await?.remove(&digest.hash);
        output.map(Some).ok_or_else(|| Status::data_loss("an action's output is missing or damaged"))
    }
}

/// The last line of a failed action's stderr, which a server may send inline or as a blob.
async fn last_words(connection: &Connection, result: &ActionResult) -> Option<String> {
    let stderr = match &result.stderr_digest {
        Some(digest) if result.stderr_raw.is_empty() => {
            connection.download([digest].into_iter()).await.ok()?.remove(&digest.hash)?
        }
        _ => result.stderr_raw.to_vec(),
    };
    Some(String::from_utf8_lossy(&stderr).trim().lines().last()?.chars().take(MAX_QUOTED_CHARS).collect())
}

/// The action, its command and its input folder, in that order.
pub(super) fn encode(
    function: Function,
    command: &Command,
    inputs: &Directory,
    action: reapi::Action,
) -> [Arc<File>; 3] {
    let (command, inputs) = (File::new("", command.encode_to_vec()), File::new("", inputs.encode_to_vec()));
    let (command_digest, input_root_digest) =
        (Some(command.digest(function).clone()), Some(inputs.digest(function).clone()));
    [File::new("", reapi::Action { command_digest, input_root_digest, ..action }.encode_to_vec()), command, inputs]
}

pub(super) fn blob(file: &File, function: Function) -> (&Digest, &[u8]) {
    (file.digest(function), &file.bytes)
}

async fn await_response(connection: &Connection, request: ExecuteRequest) -> Result<ExecuteResponse, Status> {
    let mut updates =
        ExecutionClient::new(connection.channel.clone()).execute(connection.request(request)).await?.into_inner();
    while let Some(operation) = updates.message().await? {
        match operation.result.filter(|_| operation.done) {
            Some(longrunning::operation::Result::Response(any)) => {
                return ExecuteResponse::decode(&any.value[..]).map_err(|error| Status::internal(error.to_string()));
            }
            Some(longrunning::operation::Result::Error(status)) => succeeded(Some(status))?,
            None => {}
        }
    }
    Err(Status::aborted("the server lost an action"))
}
