//! The async client.

use std::sync::Arc;

use shaderd_proto::{Diagnostic, ReadBlobRequest, Variant, VariantName, VariantRequest};
use tokio::sync::Mutex;

use crate::daemon::Connection;
use crate::{Config, Error, Result, Shader, Subscription};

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
        match self.try_get(name).await {
            Err(Error::Connection(_)) => {
                self.disconnect().await;
                self.try_get(name).await
            }
            result => result,
        }
    }

    /// Follows these variants. Their ids are their positions.
    pub fn subscribe(&self, names: impl IntoIterator<Item = VariantName>) -> Subscription {
        let mut subscription = Subscription::new(self.clone());
        for name in names {
            subscription.add(name);
        }
        subscription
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

    async fn try_get(&self, name: &VariantName) -> Result<Shader> {
        let mut connection = self.connection().await?;
        let request = VariantRequest { project: Some(self.config.project.clone()), variant: Some(name.clone()) };
        let reply = connection.get_variant(request).await?.into_inner();
        match reply.variant {
            Some(variant) => Shader::complete(variant, reply.diagnostics, &mut connection).await,
            None => Err(Error::Compile(reply.diagnostics)),
        }
    }
}
