// The system's allocator grows a second thread's heap a page at a time, each with a system call.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    policy_generator::cli::main()
}
