//! Keeps the last plan if it still holds, and otherwise makes one with as few surveys as the request allows.

use std::sync::Arc;

use super::manifest::Manifest;
use super::plan::{Plan, PlanContext};
use super::selection::Planned;
use super::subject::{Coverage, Scope};
use crate::error::{ErrorKind, Result};

pub fn plan(
    manifest: Arc<Manifest>,
    context: PlanContext,
    scope: Scope,
    previous: Option<&Arc<Plan>>,
) -> Result<Planned> {
    let is_settled = |planned: &Planned| {
        let is_unknown = |name| planned.variant(name).is_err();
        scope.coverage == Coverage::All
            || !scope.names.iter().any(|name| is_unknown(name) && planned.plan.may_overlook(name))
    };
    if let Some(plan) = previous.filter(|plan| Arc::ptr_eq(&plan.manifest, &manifest)) {
        match plan.confirm(context, scope) {
            Ok(Some(surveys)) => {
                let planned = Planned { plan: plan.clone(), surveys };
                if is_settled(&planned) {
                    return Ok(planned);
                }
            }
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Ok(None) | Err(_) => {}
        }
    }
    let make = |coverage| {
        let scope = Scope { coverage, ..scope };
        let (plan, surveys) = Plan::new(manifest.clone(), context, scope, previous.map(Arc::as_ref))?;
        Ok(Planned { plan: plan.into(), surveys })
    };
    // An entry point that the first permutation lacks can make a name or a program look wrong.
    if scope.coverage != Coverage::All
        && let Ok(planned) = make(Coverage::Defaults)
        && is_settled(&planned)
    {
        return Ok(planned);
    }
    make(Coverage::All)
}
