//! The async client.

use std::sync::Arc;

use shaderd_proto::{Diagnostic, ReadBlobRequest, Supplied, SuppliedRequest, Variant, VariantName, VariantRequest};
use tokio::sync::Mutex;

use crate::daemon::Connection;
use crate::{Config, Error, Result, Shader};

impl Shader {
    /// Fetches the code if it was too large to come inline.
    #[doc(hidden)]
    pub async fn complete(variant: Variant, warnings: Vec<Diagnostic>, connection: &mut Connection) -> Result<Self> {
        let Variant { name, digest, size, mut code, layout, .. } = variant;
        if code.len() as u64 != size {
            let lost = |status: tonic::Status| Error::Connection(status.message().to_owned());
            let mut chunks =
                connection.read_blob(ReadBlobRequest { digest: digest.clone() }).await.map_err(lost)?.into_inner();
            while let Some(chunk) = chunks.message().await.map_err(lost)? {
                code.extend(chunk.data);
            }
            if blake3::hash(&code).to_hex().as_str() != digest {
                return Err(Error::Connection("the code was damaged on the way".to_owned()));
            }
        }
        Ok(Self { name: name.unwrap_or_default(), code, digest, layout: layout.unwrap_or_default(), warnings })
    }
}

/// A connection to a project's daemon. It reconnects by itself, and clones share it.
#[derive(Clone)]
pub struct Client {
    pub(crate) config: Arc<Config>,
    connection: Arc<Mutex<Option<Connection>>>,
}

impl Client {
    /// Finds the daemon, or starts it.
    pub async fn connect(config: Config) -> Result<Self> {
        let connection = Mutex::new(Some(config.connect().await?));
        Ok(Self { config: config.into(), connection: connection.into() })
    }

    /// A variant as its sources are now, compiled if need be.
    pub async fn get(&self, name: &VariantName) -> Result<Shader> {
        self.fetch(name, None).await
    }

    /// The same, with sources from memory. The shader's name may then be the path of one of those.
    pub async fn get_with(&self, name: &VariantName, supplied: &Supplied) -> Result<Shader> {
        self.fetch(name, Some(supplied)).await
    }

    pub(crate) async fn connection(&self) -> Result<Connection> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = &*slot {
            return Ok(connection.clone());
        }
        let connection = self.config.connect().await?;
        *slot = Some(connection.clone());
        Ok(connection)
    }

    pub(crate) async fn disconnect(&self) {
        *self.connection.lock().await = None;
    }

    async fn fetch(&self, name: &VariantName, supplied: Option<&Supplied>) -> Result<Shader> {
        match self.try_fetch(name, supplied).await {
            Err(Error::Connection(_)) => {
                self.disconnect().await;
                self.try_fetch(name, supplied).await
            }
            result => result,
        }
    }

    async fn try_fetch(&self, name: &VariantName, supplied: Option<&Supplied>) -> Result<Shader> {
        let mut connection = self.connection().await?;
        let (project, variant) = (Some(self.config.project.clone()), Some(name.clone()));
        let reply = match supplied {
            Some(_) => connection.get_supplied(SuppliedRequest { project, variant, supplied: supplied.cloned() }).await,
            None => connection.get_variant(VariantRequest { project, variant }).await,
        };
        let reply = reply?.into_inner();
        match reply.variant {
            Some(variant) => Shader::complete(variant, reply.diagnostics, &mut connection).await,
            None => Err(Error::Compile(reply.diagnostics)),
        }
    }
}
