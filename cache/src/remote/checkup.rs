//! Tries each thing that a build needs of a server, one after another.

use tonic::{Code, Status};

use super::cas::File;
use super::connection::Connection;
use super::link::Link;
use super::{Remote, team};

/// It is the same every time, so that checking does not fill the server.
const SAMPLE: &[u8] = b"shaderd doctor";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Reach,
    SignIn,
    Read,
    Write,
}

/// What the server is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Reading,
    ReadingAndWriting,
    Farm,
}

pub struct Check {
    pub step: Step,
    pub verdict: Verdict,
}

pub enum Verdict {
    Works,
    /// The server says that this client may not write, so builds don't try.
    NotOffered,
    Fails {
        cause: Cause,
        reason: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// A setting is malformed, or names an instance that the server lacks.
    Settings,
    /// The server does not know the client, or does not let it do this.
    Refused,
    /// It lacks a service.
    Unsupported,
    Other,
}

impl Remote {
    /// Ends at the first step that leaves nothing else to try.
    pub fn check(&self, purpose: Purpose) -> Vec<Check> {
        let checking = async {
            let link = Link::open(&self.settings).await;
            let mut checks = vec![self.judge(Step::Reach, &link)];
            let Ok(link) = link else { return checks };
            let connection = Connection::over(link, &self.settings).await;
            checks.push(self.judge(Step::SignIn, &connection));
            let Ok(connection) = connection else { return checks };
            checks.push(self.judge(Step::Read, &read(&connection, purpose).await));
            match purpose {
                Purpose::Reading => {}
                Purpose::ReadingAndWriting if !connection.may_write => {
                    checks.push(Check { step: Step::Write, verdict: Verdict::NotOffered });
                }
                _ => checks.push(self.judge(Step::Write, &write(&connection, purpose).await)),
            }
            checks
        };
        self.runtime().block_on(checking)
    }

    fn judge<T>(&self, step: Step, result: &Result<T, Status>) -> Check {
        let Err(status) = result else { return Check { step, verdict: Verdict::Works } };
        let cause = match status.code() {
            Code::InvalidArgument | Code::NotFound => Cause::Settings,
            Code::Unauthenticated | Code::PermissionDenied => Cause::Refused,
            Code::Unimplemented => Cause::Unsupported,
            _ => Cause::Other,
        };
        Check { step, verdict: Verdict::Fails { cause, reason: self.describe(status) } }
    }
}

/// Tries to read from the server. A miss counts as success.
async fn read(connection: &Connection, purpose: Purpose) -> Result<(), Status> {
    if purpose != Purpose::Farm {
        team::look_up(connection, sample_key()).await?;
    }
    connection.download_one(&connection.function.digest(SAMPLE)).await.map(drop)
}

async fn write(connection: &Connection, purpose: Purpose) -> Result<(), Status> {
    let entry = team::LoadedEntry::new(sample_key(), vec![File::new("", SAMPLE.to_vec())], connection.function);
    connection.upload(entry.files()).await?;
    let lost = || Status::data_loss("it does not give back what it was sent");
    let digest = connection.function.digest(SAMPLE);
    if purpose != Purpose::Farm {
        entry.update_result(connection).await?;
        if !team::look_up(connection, sample_key()).await?.iter().any(|file| file.digest.as_ref() == Some(&digest)) {
            return Err(lost());
        }
    }
    connection.download_one(&digest).await?.map(drop).ok_or_else(lost)
}

fn sample_key() -> crate::Key {
    crate::Key(crate::Digest::of(SAMPLE))
}
