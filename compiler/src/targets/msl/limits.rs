//! The limits that Apple's tables give for Metal. They hold whichever compiler has written the code.

use shaderd_proto::{Layout, Varying};

use crate::emitted::metal::ArgumentTable;
use crate::spirv::reflect::locations;
use crate::{Message, Stage};

const VERTEX_ATTRIBUTES: u32 = 31;
const COLOR_ATTACHMENTS: u32 = 8;
const THREADS_PER_GROUP: u64 = 1024;

pub fn check(layout: &Layout) -> Result<(), Message> {
    for table in ArgumentTable::ALL {
        if let Some((name, index)) = table.overflow(layout) {
            let problem = format!("`{name}` would need {} {index}, and Metal has only {}", table.name(), table.size());
            return Err(Message::unsupported(problem, "use fewer, or set the target's `argument_buffers = true`"));
        }
    }
    match Stage::from_name(&layout.stage) {
        Some(Stage::Vertex) => check_locations(&layout.inputs, VERTEX_ATTRIBUTES, "vertex attributes"),
        Some(Stage::Fragment) => check_locations(&layout.outputs, COLOR_ATTACHMENTS, "colour attachments"),
        _ => check_workgroup(layout),
    }
}

fn check_locations(varyings: &[Varying], limit: u32, what: &str) -> Result<(), Message> {
    let is_past = |varying: &&Varying| varying.used && locations(varying).end > limit;
    let Some(varying) = varyings.iter().find(is_past) else { return Ok(()) };
    let last = locations(varying).end - 1;
    let problem = format!("`{}` would need location {last}, and Metal has only {limit} {what}", varying.name);
    Err(Message::unsupported(problem, "give it a lower location"))
}

fn check_workgroup(layout: &Layout) -> Result<(), Message> {
    // The host may lower what a constant sets.
    let is_fixed = |dimension: &u32| {
        layout.workgroup_size_constants.iter().all(|each| each.dimension != *dimension)
            && layout.computed_workgroup_sizes.iter().all(|each| each.dimension != *dimension)
    };
    let fixed = (0..).zip(&layout.workgroup_size).filter(|(dimension, _)| is_fixed(dimension));
    let threads = fixed.fold(1, |product: u64, (_, size)| product.saturating_mul(u64::from(*size)));
    if threads > THREADS_PER_GROUP {
        let problem = format!("its workgroup has {threads} threads, and Metal allows only {THREADS_PER_GROUP}");
        return Err(Message::unsupported(problem, "make the workgroup smaller"));
    }
    Ok(())
}
