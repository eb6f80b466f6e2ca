//! The `shaderd.v1.Shaderd` service.

use std::sync::Arc;
use std::time::Instant;

use shaderd_cache::gate::Ticket;
use shaderd_engine::requests::build::{Observer, build};
use shaderd_engine::requests::explain::explain;
use shaderd_engine::requests::get::{self, Answer, Wanted};
use shaderd_engine::requests::supplied::{self, Given};
use shaderd_engine::requests::{Call, Watched, assembly, inputs, usage};
use shaderd_engine::vfs::{MidSave, TimedInputs, tidy_native};
use shaderd_engine::{Error, ErrorKind};
use shaderd_proto::shaderd_server::Shaderd;
use shaderd_proto::*;
use tonic::{Request, Response, Status};

use super::access::Access;
use super::calls::{CallKind, Calls, Outbox, Replies};
use crate::drop_in::{glslang, glslc};
use crate::watch;

const CHUNK_BYTES: usize = 1 << 20;
/// A blob is held whole while it is sent, so only a few go over TCP at once.
const USUAL_BLOB_BYTES: usize = 8 << 20;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    pub calls: Arc<Calls>,
    pub access: Access,
    pub started: Instant,
    /// The parts of the status that never change.
    pub identity: DaemonStatus,
    pub stop_requested: Arc<tokio::sync::Notify>,
    pub hand_over_requested: Arc<tokio::sync::Notify>,
}

impl Service {
    /// Runs a call that gives one reply, in the project that it names.
    async fn in_project<T: Send + 'static>(
        &self,
        project: Option<Project>,
        work: impl FnOnce(&Call) -> Result<T, Error> + Send + 'static,
    ) -> Reply<T> {
        let access = self.access;
        self.calls.unary(move |engine, cancel| work(&access.call(engine, project.as_ref(), cancel)?)).await
    }

    async fn fetch(&self, request: VariantRequest) -> Reply<GetVariantResponse> {
        let fetch = move |call: &Call| {
            let answer = get::get_one(call, &request.variant.unwrap_or_default())?;
            usage::record(call, [&answer.variant]);
            Ok(response(call, answer))
        };
        self.in_project(request.project, fetch).await
    }
}

fn response(call: &Call, answer: Answer) -> GetVariantResponse {
    call.trim_cache();
    GetVariantResponse { variant: answer.update.map(|update| update.variant), diagnostics: answer.diagnostics }
}

impl Observer for Outbox<BuildEvent> {
    fn progress(&self, progress: Progress) {
        self.offer(BuildEvent { event: Some(build_event::Event::Progress(progress)) });
    }

    fn family(&self, family: Family) {
        self.send(BuildEvent { event: Some(build_event::Event::Family(family)) });
    }
}

#[tonic::async_trait]
impl Shaderd for Service {
    type BuildStream = Replies<BuildEvent>;
    type WatchStream = Replies<WatchEvent>;
    type SubscribeStream = Replies<Update>;
    type ReadBlobStream = Replies<Chunk>;
    type GetUsageStream = Replies<VariantName>;

    async fn build(&self, request: Request<BuildRequest>) -> Reply<Self::BuildStream> {
        self.access.owner_only()?;
        let request = request.into_inner();
        self.calls.stream(CallKind::Finite, move |engine, cancel, outbox| {
            let call = Access::Owner.call(engine, request.project.as_ref(), cancel)?;
            let Watched { result, snapshot } = build(&call, &request, MidSave::TakeAsIs, outbox);
            let summary = result?;
            if request.list_inputs {
                let TimedInputs { files, folders } = snapshot.timed_inputs();
                let inputs = BuildInputs { out: tidy_native(&call.session.output_folder()), files, folders };
                outbox.send(BuildEvent { event: Some(build_event::Event::Inputs(inputs)) });
            }
            outbox.send(BuildEvent { event: Some(build_event::Event::Summary(summary)) });
            Ok(())
        })
    }

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        self.access.owner_only()?;
        let request = request.into_inner().build.unwrap_or_default();
        self.calls.stream(CallKind::Following, move |engine, cancel, outbox| {
            let call = Access::Owner.call(engine, request.project.as_ref(), cancel)?;
            watch::watch(&call, &request, &|event| match event {
                watch_event::Event::Progress(_) => outbox.offer(WatchEvent { event: Some(event) }),
                _ => outbox.send(WatchEvent { event: Some(event) }),
            })
        })
    }

    async fn get_variant(&self, request: Request<VariantRequest>) -> Reply<GetVariantResponse> {
        self.fetch(request.into_inner()).await
    }

    async fn get_supplied(&self, request: Request<SuppliedRequest>) -> Reply<GetVariantResponse> {
        self.access.owner_only()?;
        let SuppliedRequest { project, variant, supplied } = request.into_inner();
        let fetch = move |call: &Call| {
            let given = Given::new(call, &supplied.unwrap_or_default())?;
            let name = variant.unwrap_or_default();
            let outcome = supplied::get(call, &given, Wanted::new(&name), MidSave::TakeAsIs);
            Ok(response(call, outcome.result?.answers.remove(0)?))
        };
        self.in_project(project, fetch).await
    }

    async fn get_assembly(&self, request: Request<VariantRequest>) -> Reply<GetVariantResponse> {
        self.access.owner_only()?;
        let VariantRequest { project, variant } = request.into_inner();
        self.in_project(project, move |call| assembly::get(call, &variant.unwrap_or_default())).await
    }

    async fn get_layout(&self, request: Request<VariantRequest>) -> Reply<GetLayoutResponse> {
        let request = request.into_inner();
        let VariantRequest { project, variant } = request.clone();
        let of_program = move |call: &Call| get::program_layout(call, &variant.unwrap_or_default());
        if let Some(merged) = self.in_project(project, of_program).await?.into_inner() {
            return Ok(Response::new(merged));
        }
        let GetVariantResponse { variant, diagnostics } = self.fetch(request).await?.into_inner();
        Ok(Response::new(GetLayoutResponse { layout: variant.and_then(|variant| variant.layout), diagnostics }))
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Reply<Self::SubscribeStream> {
        if let Some(ticket) = Ticket::of(&request) {
            ticket.stand();
        }
        let access = self.access;
        let request = request.into_inner();
        if access == Access::Guest && request.subscriptions.iter().any(|each| each.supplied.is_some()) {
            return Err(Status::permission_denied("a client over TCP can't supply sources"));
        }
        self.calls.stream(CallKind::Following, move |engine, cancel, outbox| {
            let call = access.call(engine, request.project.as_ref(), cancel)?;
            watch::subscribe(&call, &request, &|update| outbox.send(update))
        })
    }

    async fn read_blob(&self, request: Request<ReadBlobRequest>) -> Reply<Self::ReadBlobStream> {
        let access = self.access;
        if let Some(ticket) = Ticket::of(&request) {
            ticket.reserve_reply(USUAL_BLOB_BYTES).await;
        }
        let hex = request.into_inner().digest;
        self.calls.stream(CallKind::Finite, move |engine, _, outbox| {
            let digest = hex.parse().map_err(|error| Error::invalid(format!("that is not a digest: {error}")))?;
            let blob = if access.may_read(engine, digest) { engine.read_blob(digest)? } else { None };
            let blob = blob.ok_or_else(|| {
                Error::new(ErrorKind::NotFound, format!("there is no blob {digest}")).hint("get the variant again")
            })?;
            for data in blob.chunks(CHUNK_BYTES) {
                outbox.send(Chunk { data: data.to_vec() });
            }
            Ok(())
        })
    }

    async fn explain(&self, request: Request<VariantRequest>) -> Reply<Explanation> {
        self.access.owner_only()?;
        let VariantRequest { project, variant } = request.into_inner();
        self.in_project(project, move |call| explain(call, &variant.unwrap_or_default())).await
    }

    async fn get_usage(&self, request: Request<GetUsageRequest>) -> Reply<Self::GetUsageStream> {
        self.access.owner_only()?;
        let GetUsageRequest { project, clear, forget } = request.into_inner();
        self.calls.stream(CallKind::Finite, move |engine, cancel, outbox| {
            let call = Access::Owner.call(engine, project.as_ref(), cancel)?;
            usage::forget(&call, &forget)?;
            let names = usage::list(&call)?;
            for name in &names {
                outbox.send(name.clone());
            }
            cancel.check()?;
            if clear { usage::forget(&call, &names) } else { Ok(()) }
        })
    }

    async fn check_destinations(&self, request: Request<CheckDestinationsRequest>) -> Reply<CheckDestinationsResponse> {
        self.access.owner_only()?;
        let CheckDestinationsRequest { project, paths } = request.into_inner();
        self.in_project(project, move |call| inputs::check_destinations(call, &paths)).await?;
        Ok(Response::new(CheckDestinationsResponse {}))
    }

    async fn glslc(&self, request: Request<GlslcRequest>) -> Reply<GlslcResponse> {
        self.access.owner_only()?;
        self.calls.unary(move |engine, cancel| glslc::run(engine, request.get_ref(), cancel)).await
    }

    async fn glslang(&self, request: Request<GlslcRequest>) -> Reply<GlslcResponse> {
        self.access.owner_only()?;
        self.calls.unary(move |engine, cancel| glslang::run(engine, request.get_ref(), cancel)).await
    }

    async fn get_status(&self, _: Request<GetStatusRequest>) -> Reply<DaemonStatus> {
        self.access.owner_only()?;
        let engine = &self.calls.engine;
        let projects: indexmap::IndexSet<_> =
            engine.sessions().iter().map(|session| session.manifest().display().to_string()).collect();
        Ok(Response::new(DaemonStatus {
            uptime_seconds: self.started.elapsed().as_secs(),
            workers: engine.worker_pids(),
            projects: projects.into_iter().collect(),
            active_calls: self.calls.active(),
            ..self.identity.clone()
        }))
    }

    async fn stop(&self, request: Request<StopRequest>) -> Reply<StopResponse> {
        self.access.owner_only()?;
        let StopRequest { pid, hand_over } = request.into_inner();
        if pid.is_none_or(|pid| pid == self.identity.pid) {
            let requested = if hand_over { &self.hand_over_requested } else { &self.stop_requested };
            requested.notify_one();
        }
        Ok(Response::new(StopResponse {}))
    }

    async fn manage_cache(&self, request: Request<ManageCacheRequest>) -> Reply<CacheReport> {
        self.access.owner_only()?;
        self.calls.unary(move |engine, _| engine.manage_cache(request.get_ref())).await
    }
}
