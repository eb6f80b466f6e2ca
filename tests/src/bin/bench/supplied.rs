//! A material from a client's memory, beside the same edit to its file, and beside many other shaders.

use std::time::{Duration, Instant};

use shaderd_client::{Client, Supplied, VariantName};
use shaderd_tests::Project;

use crate::measure::{heading, percentile, race};
use crate::reload::{BETWEEN_SAVES, Editor, SAVES, edited};

const MATERIAL: &str = "shaders/materials/made.frag";
const SETTINGS: &str = "[project]\ninclude = ['shaders/lib']\ndefines = { LIGHTS = 2, SHADOWS = 0, QUALITY_MEDIUM = 1 }
    [[shader]]\nsource = 'shaders/materials/*.frag'";

pub fn run() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    heading("a generated material, from its text to its code", "from its file");
    for others in [10, 10_000] {
        runtime.block_on(measure(others));
    }
}

async fn measure(others: usize) {
    let project = Project::example("lit");
    project.write("shaderd.toml", SETTINGS);
    for other in 0..others {
        project.write(&format!("shaders/materials/{other}.frag"), "#version 450\nvoid main() {}\n");
    }
    let text = project.read("shaders/lit.frag").replace("vec3(0.03,", "vec3(0.04,");
    let name = VariantName::new(MATERIAL);
    let client = Client::connect(project.config()).await.unwrap();

    let mut subscription = client.subscribe([name.clone()]);
    subscription.supply(0, Supplied::default().file(MATERIAL, text.as_str()));
    subscription.next().await.unwrap();
    let mut followed = Vec::new();
    let mut fetched = Vec::new();
    // No text is compiled twice, here or from the file.
    for edit in (SAVES + 1..).step_by(2).take(SAVES) {
        let supplied = |edit| Supplied::default().file(MATERIAL, edited(&text, edit));
        let started = after_a_pause().await;
        subscription.supply(0, supplied(edit));
        assert_eq!(subscription.next().await.unwrap().changes.len(), 1);
        followed.push(started.elapsed());
        let started = after_a_pause().await;
        client.get_with(&name, &supplied(edit + 1)).await.unwrap();
        fetched.push(started.elapsed());
    }
    drop(subscription);

    project.write(MATERIAL, &text);
    let saved = Editor::new(&project, MATERIAL, client.subscribe([name])).await.save_while(|| true).await;
    let median = |samples: &[Duration]| percentile(samples.to_vec(), 50);
    race(&format!("beside {others} shaders, by a subscription, median"), median(&followed), Some(median(&saved)));
    race("the same by one call", median(&fetched), Some(median(&saved)));
}

async fn after_a_pause() -> Instant {
    tokio::time::sleep(BETWEEN_SAVES).await;
    Instant::now()
}
