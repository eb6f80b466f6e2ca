//! SDL binds a sampler together with a texture. This decides which separate textures have one, and which that is.

use std::collections::HashSet;

use shaderd_proto::{Binding, BindingKind};

use crate::Message;

/// The places of a texture and a sampler among the bindings.
pub type Pair = (usize, usize);

pub struct Textures {
    /// Each separate sampler, with the texture whose slot it shares.
    pub pairs: Vec<Pair>,
    /// The separate textures that are bound with no sampler.
    pub storage: HashSet<usize>,
}

impl Textures {
    /// `places` are those of the bindings to consider, and `uses` the pairs that the code samples.
    pub fn new(bindings: &[Binding], places: &[usize], uses: &HashSet<Pair>) -> Result<Self, Message> {
        let of_kind = |kind| Vec::from_iter(places.iter().copied().filter(|place| bindings[*place].is(kind)));
        let (textures, samplers) = (of_kind(BindingKind::SampledImage), of_kind(BindingKind::Sampler));
        let is_sampled = |texture: usize| uses.iter().any(|(other, _)| *other == texture);
        let mut storage = HashSet::new();
        for (index, &texture) in textures.iter().enumerate() {
            // SDL's order has storage textures last, which is all that tells an unused one from a sampled one.
            let last_used = textures[..index].iter().rfind(|other| bindings[**other].used);
            let is_among_storage = last_used.is_some_and(|other| !is_sampled(*other))
                && !textures[index..].iter().any(|other| is_sampled(*other));
            let binding = &bindings[texture];
            if !is_sampled(texture)
                && (binding.used || is_among_storage || samplers.is_empty() || !can_be_sampled(binding))
            {
                storage.insert(texture);
            }
        }
        let pairs = pair(bindings, textures, samplers, uses, &storage)?;
        storage.retain(|texture| pairs.iter().all(|(other, _)| other != texture));
        Ok(Self { pairs, storage })
    }
}

fn can_be_sampled(texture: &Binding) -> bool {
    texture.image.as_ref().is_none_or(|image| !image.multisampled && !image.sampled_type.contains("int"))
}

/// Gives each sampler a texture of its own. Unused samplers go without where there are too few.
fn pair(
    bindings: &[Binding],
    mut textures: Vec<usize>,
    mut samplers: Vec<usize>,
    uses: &HashSet<Pair>,
    storage: &HashSet<usize>,
) -> Result<Vec<Pair>, Message> {
    while samplers.len() > textures.len() {
        let problem = "it uses more samplers than it has textures, and SDL binds each sampler with a texture";
        let unused = samplers.iter().rposition(|sampler| !bindings[*sampler].used);
        samplers.remove(unused.ok_or_else(|| Message::unsupported(problem, "declare a texture for each"))?);
    }
    let address = |place: usize| (bindings[place].set, bindings[place].binding);
    let is_only_loaded = |texture: usize| bindings[texture].used && storage.contains(&texture);
    let preferences: [&dyn Fn(usize, usize) -> bool; 5] = [
        &|texture, sampler| address(texture) == address(sampler) && !is_only_loaded(texture),
        &|texture, sampler| uses.contains(&(texture, sampler)),
        &|texture, _| !storage.contains(&texture),
        &|texture, _| !is_only_loaded(texture),
        &|_, _| true,
    ];
    let mut pairs = Vec::new();
    for fits in preferences {
        samplers.retain(|&sampler| {
            let found = textures.iter().position(|texture| fits(*texture, sampler));
            pairs.extend(found.map(|index| (textures.remove(index), sampler)));
            found.is_none()
        });
    }
    Ok(pairs)
}
