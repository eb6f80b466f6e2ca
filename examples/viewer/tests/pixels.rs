//! The viewer on lavapipe, with a real daemon.

use std::process::Command;

use shaderd_tests::{Lines, Project, tools};

#[test]
fn an_edit_changes_the_pixels_and_a_broken_one_does_not() {
    let project = Project::example("lit");
    let picture = project.scratch("frame.png");
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_shaderd-viewer"));
    tools::use_software_drivers(project.as_engine(&mut viewer)).arg(&project.root).arg("--png").arg(&picture);
    let generations = Lines::spawn(&mut viewer);
    let next_centre = || {
        generations.next();
        let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(&picture).unwrap())).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let side = reader.next_frame(&mut pixels).unwrap().width as usize;
        pixels.as_chunks::<4>().0[side * side / 2 + side / 2]
    };

    let [red, green, ..] = next_centre();
    assert!(red > green && green > 0, "the lit sphere is orange, not {red} {green}");
    project.edit("shaders/lib/tonemap.glsl", "return clamp(", "return vec3(0, 1, 0) + 0 * clamp(");
    assert_eq!(next_centre(), [0, 255, 0, 255]);
    project.edit("shaders/lib/tonemap.glsl", "vec3(0, 1, 0)", "vec3(0, 0, 1) + oops");
    assert_eq!(next_centre(), [0, 255, 0, 255]);
    project.edit("shaders/lib/tonemap.glsl", " + oops", "");
    assert_eq!(next_centre(), [0, 0, 255, 255]);
}
