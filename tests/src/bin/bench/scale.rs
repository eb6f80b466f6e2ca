//! The example's material with one more axis, at three sizes.

use std::time::Duration;

use shaderd_client::{Client, VariantName};
use shaderd_tests::{Project, memory};

use crate::measure::{figure, megabytes, percentile, time, timed};
use crate::reload::Editor;

/// The material has 360 variants for each exposure.
const EXPOSURES: [u32; 3] = [1, 42, 417];

pub fn run(jobs: usize, every: u32) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut smallest = None;
    for exposures in EXPOSURES.map(|count| count.div_ceil(every)) {
        let project = Project::example("lit");
        project.edit(
            "shaderd.toml",
            "[shader.axes]",
            &format!("[shader.axes]\nEXPOSURE = {:?}", Vec::from_iter(1..=exposures)),
        );
        // One variant takes this branch: the one that is subscribed to.
        let default = "EXPOSURE == 1 && LIGHTS == 2 && QUALITY_MEDIUM && TONEMAP_ACES && !SHADOWS && !FOG && !ALBEDO_MAP && !NORMAL_MAP";
        project.edit(
            "shaders/lit.frag",
            "    color = ",
            &format!("#if {default}\nlight += vec3(0.04);\n#endif\nlight *= EXPOSURE;\ncolor = "),
        );
        let build = || timed(&mut project.command(&format!("build --json -j {jobs}")));
        let (cold, run) = build();
        let variants = run.json()["variants"].as_u64().unwrap();
        let unchanged = build().0;
        let peak = memory(project.daemon_pid(), "VmHWM");
        let (base_variants, base) = *smallest.get_or_insert((variants, peak));

        println!("\nexamples/lit with {variants} variants, {jobs} jobs");
        time("cold, for each variant", cold / variants as u32);
        time("nothing changed, for each variant", unchanged / variants as u32);
        figure("daemon, peak resident", megabytes(peak));
        if variants > base_variants {
            figure(
                "for each variant beyond the smallest project",
                format!("{} B", peak.saturating_sub(base) / (variants - base_variants)),
            );
        }
        time("a one-variant edit to a subscriber, median", runtime.block_on(save_to_client(&project)));
        build();
        time("the report", timed(&mut project.command("report")).0);
        figure("its size", format!("{} B", project.read("build/shaders/report.html").len()));
    }
}

async fn save_to_client(project: &Project) -> Duration {
    let subscription = Client::connect(project.config()).await.unwrap().subscribe([VariantName::new("lit.frag")]);
    percentile(Editor::new(project, "shaders/lit.frag", subscription).await.save_while(|| true).await, 50)
}
