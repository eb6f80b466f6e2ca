//! The daemon's pipe, its workers, and upgrading it.

use std::ffi::c_void;
use std::os::windows::io::AsRawHandle;
use std::process::Command;
use std::ptr::null_mut;

use shaderd_tests::{Run, Signal, compiled, copy_program, is_running, signal, tools, wait_until};
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_KERNEL_OBJECT};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, DACL_SECURITY_INFORMATION, EqualSid, GetAce, IsWellKnownSid, OWNER_SECURITY_INFORMATION,
    WinBuiltinAdministratorsSid,
};

use crate::{endless_shader, two_shaders};

#[test]
#[allow(unsafe_code)]
fn the_pipe_grants_rights_to_its_user_alone() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let name = fs_err::read_to_string(project.cache.join("run/daemon.pipe")).unwrap();
    assert_eq!(project.status()["socket"], name);
    let pipe = wait_until("the pipe is free", || std::fs::File::open(&name).ok());
    let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut(), null_mut());
    let mut entry: *mut c_void = null_mut();
    // SAFETY: each pointer is used only after its call has succeeded. The descriptor is never freed.
    unsafe {
        let parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        let handle = pipe.as_raw_handle();
        let status = GetSecurityInfo(
            handle,
            SE_KERNEL_OBJECT,
            parts,
            &mut owner,
            null_mut(),
            &mut list,
            null_mut(),
            &mut descriptor,
        );
        assert!(status == 0 && !list.is_null());
        assert_eq!((*list).AceCount, 1);
        assert_ne!(GetAce(list, 0, &mut entry), 0);
        let granted = &raw mut (*entry.cast::<ACCESS_ALLOWED_ACE>()).SidStart;
        assert_ne!(EqualSid(granted.cast(), owner), 0);
        assert_eq!(IsWellKnownSid(owner, WinBuiltinAdministratorsSid), 0);
    }
}

#[test]
fn a_pipe_file_that_names_something_else_is_not_opened() {
    let project = two_shaders();
    project.write("precious", "untouched");
    fs_err::create_dir_all(project.cache.join("run")).unwrap();
    fs_err::write(project.cache.join("run/daemon.pipe"), project.path("precious").to_str().unwrap()).unwrap();
    project.build(compiled(2).changed(2));
    assert_eq!(project.read("precious"), "untouched");
}

#[test]
fn a_busy_worker_dies_with_the_daemon() {
    let project = two_shaders();
    project.write("src/slow.comp", endless_shader());
    let build = project.spawn("build -j 1");
    let worker = wait_until("a worker starts", || project.worker_pids().pop());
    let daemon = project.daemon_pid();
    signal(daemon, Signal::Kill);
    drop(build);
    wait_until("the worker ends", || (!is_running(worker)).then_some(()));
}

#[test]
fn the_program_can_be_overwritten_while_its_daemon_runs_and_the_new_one_takes_over() {
    let project = two_shaders();
    let installed = project.scratch("shaderd.exe");
    let build = || {
        let mut command = Command::new(&installed);
        Run::of(project.as_engine(&mut command).args(["build", "--json"]).current_dir(&project.root)).success().json()
    };
    copy_program(&tools::shaderd(), &installed);
    assert_eq!(build()["compiled"], 2);
    let old = project.daemon_pid();

    copy_program(&tools::shaderd(), &installed);
    project.edit("lib/value.glsl", "1", "7");
    assert_eq!(build()["compiled"], 1);
    assert_ne!(project.daemon_pid(), old);
    // Nor does the daemon keep its program, or the folder that it was started in, from being removed.
    fs_err::remove_file(&installed).unwrap();
    fs_err::remove_dir_all(&project.root).unwrap();
}

#[test]
fn a_farm_with_no_worker_is_refused_in_a_warning_and_the_work_is_done_here() {
    let project = two_shaders();
    let mut build = project.command("build");
    Run::of(build.env("SHADERD_REMOTE_EXECUTOR", "grpc://127.0.0.1:1"))
        .fails(0, &["names no worker", "shaderd toolchain worker", "2 compiled"]);
}
