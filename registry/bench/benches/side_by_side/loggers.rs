//! Each logger, set up alike and run in a process of its own.

use std::collections::HashSet;
use std::hint::black_box;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

use jarvis_registry::Registry;

use crate::catalogs::WITH_7;
use crate::timing::per_call;

pub const CHILD: &str = "child";
pub const OURS: &str = "jarvis-registry";

const FILE_BYTES: u64 = 6 << 20;
/// Room to keep every line.
const FILES: usize = 100;

/// Starts a process that logs the events `first..first + count` and prints the nanoseconds for each.
pub fn spawn(logger: &str, folder: &Path, threads: u64, first: u64, count: u64) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([CHILD, logger])
        .arg(folder)
        .args([threads, first, count].map(|number| number.to_string()));
    command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// How many different events stand whole, each on a line of its own, in the files under `folder`.
pub fn count_events(folder: &Path) -> u64 {
    let mut events = HashSet::new();
    let logs = folder.join("logs");
    for entry in fs::read_dir(if logs.exists() { &logs } else { folder }).unwrap() {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        events.extend(String::from_utf8_lossy(&bytes).lines().filter_map(|line| {
            let (_, rest) = line.split_once("request finished")?;
            let number = rest.split_once("request=")?.1.split(' ').next()?.parse::<u64>().ok()?;
            (line.ends_with("status=200") && line.matches("request=").count() == 1)
                .then_some(number)
        }));
    }
    events.len() as u64
}

/// Hidden from the compiler, which would otherwise fold them into the format string.
fn path_and_status() -> (&'static str, u16) {
    black_box(("/v1/chat/completions/stream", 200))
}

fn tracing_event(request: u64) {
    let (path, status) = path_and_status();
    tracing::info!(request, path, status, "request finished and its reply was sent");
}

/// For loggers without fields, which get the same text.
macro_rules! text_event {
    ($write:path, $request:expr) => {{
        let (path, status) = path_and_status();
        $write!(
            "request finished and its reply was sent  request={} path={path} status={status}",
            $request
        )
    }};
}

pub fn child(arguments: &[String]) {
    let (logger, folder) = (arguments[0].as_str(), Path::new(&arguments[1]));
    let [threads, first, count] = [2, 3, 4].map(|index| arguments[index].parse::<u64>().unwrap());
    let file = folder.join("bench.log");
    let timed = |event: &(dyn Fn(u64) + Sync), flush: Box<dyn FnOnce() + '_>| {
        let (start, share) = (Instant::now(), count / threads);
        thread::scope(|scope| {
            for thread in 0..threads {
                scope
                    .spawn(move || (first + thread * share..).take(share as usize).for_each(event));
            }
        });
        flush();
        println!("{}", start.elapsed().as_nanos() as f64 / count as f64);
    };
    // These crates are writers alone: each line is one call.
    let write_lines = |writer: &mut dyn Write| {
        for request in first..first + count {
            let _a_loss = writer.write_all(
                format!("2026-01-02T03:04:05.678Z INFO  {}\n", text_event!(format, request))
                    .as_bytes(),
            );
        }
        let _a_loss = writer.flush();
    };
    let filtered =
        || println!("{}", per_call(count as u32, || tracing::debug!(first, "filtered out")));

    match logger {
        OURS => {
            let logs = start_ours(folder);
            timed(&tracing_event, Box::new(|| logs.flush().unwrap()));
        }
        "ours-filtered" => {
            let _logs = start_ours(folder);
            filtered();
        }
        "tracing-filtered" => {
            tracing_subscriber::fmt().init();
            filtered();
        }
        "tracing-appender" => {
            let appender = tracing_appender::rolling::never(folder, "bench.log");
            let (writer, guard) = tracing_appender::non_blocking::NonBlockingBuilder::default()
                .lossy(false)
                .finish(appender);
            tracing_subscriber::fmt()
                .with_ansi(false)
                .with_target(false)
                .with_writer(writer)
                .init();
            timed(&tracing_event, Box::new(|| drop(guard)));
        }
        "spdlog-rs" => {
            use spdlog::formatter::{PatternFormatter, pattern};
            use spdlog::sink::{RotatingFileSink, RotationPolicy};
            let sink = RotatingFileSink::builder()
                .base_path(file)
                .rotation_policy(RotationPolicy::FileSize(FILE_BYTES))
                .max_files(FILES)
                .formatter(PatternFormatter::new(pattern!(
                    "{date}T{time}.{millisecond}Z {level}  {payload}{eol}"
                )));
            let logger = spdlog::Logger::builder().sink(sink.build_arc().unwrap()).build().unwrap();
            let event = |request: u64| {
                let (path, status) = path_and_status();
                spdlog::info!(logger: logger, "request finished and its reply was sent  request={request} path={path} status={status}");
            };
            timed(&event, Box::new(|| logger.flush()));
        }
        "flexi_logger" => {
            use flexi_logger::{Cleanup, Criterion, FileSpec, Logger, Naming, WriteMode};
            let handle = Logger::with(log::LevelFilter::Info)
                .log_to_file(FileSpec::try_from(file).unwrap())
                .append()
                .use_utc()
                .format(|out, now, record| {
                    write!(out, "{} {:5} {}", now.format_rfc3339(), record.level(), record.args())
                })
                .rotate(Criterion::Size(FILE_BYTES), Naming::Numbers, Cleanup::KeepLogFiles(FILES))
                .write_mode(WriteMode::BufferAndFlush)
                .start()
                .unwrap();
            timed(&|request| text_event!(log::info, request), Box::new(|| handle.flush()));
        }
        "log4rs" => {
            start_log4rs(&file);
            timed(&|request| text_event!(log::info, request), Box::new(|| log::logger().flush()));
        }
        "rolling-file" => {
            let condition = rolling_file::RollingConditionBasic::new().max_size(FILE_BYTES);
            write_lines(
                &mut rolling_file::BasicRollingFileAppender::new(file, condition, FILES).unwrap(),
            );
        }
        "logroller" => {
            let rotation =
                logroller::Rotation::SizeBased(logroller::RotationSize::Bytes(FILE_BYTES));
            let builder =
                logroller::LogRollerBuilder::new(folder, Path::new("bench.log")).rotation(rotation);
            write_lines(&mut builder.max_keep_files(FILES as u64).build().unwrap());
        }
        "file-rotate" => {
            use file_rotate::{
                ContentLimit, FileRotate, compression::Compression, suffix::AppendCount,
            };
            let limit = ContentLimit::BytesSurpassed(FILE_BYTES as usize);
            write_lines(&mut FileRotate::new(
                file,
                AppendCount::new(FILES),
                limit,
                Compression::None,
                None,
            ));
        }
        other => panic!("no logger is called {other}"),
    }
}

fn start_ours(folder: &Path) -> jarvis_registry::logs::Logs {
    let builder = Registry::builder(&WITH_7).variable("BENCH_HOME", folder);
    builder
        .variable("BENCH_LOG_GLOBAL_FILES", FILES.to_string())
        .build()
        .unwrap()
        .start_logs()
        .unwrap()
}

fn start_log4rs(file: &Path) {
    use log4rs::append::rolling_file::RollingFileAppender;
    use log4rs::append::rolling_file::policy::compound::CompoundPolicy;
    use log4rs::append::rolling_file::policy::compound::roll::fixed_window::FixedWindowRoller;
    use log4rs::append::rolling_file::policy::compound::trigger::size::SizeTrigger;
    use log4rs::config::{Appender, Config, Root};

    let roller = FixedWindowRoller::builder()
        .build(&format!("{}.{{}}", file.display()), FILES as u32)
        .unwrap();
    let policy = CompoundPolicy::new(Box::new(SizeTrigger::new(FILE_BYTES)), Box::new(roller));
    let appender = RollingFileAppender::builder().build(file, Box::new(policy)).unwrap();
    let config = Config::builder().appender(Appender::builder().build("file", Box::new(appender)));
    log4rs::init_config(
        config.build(Root::builder().appender("file").build(log::LevelFilter::Info)).unwrap(),
    )
    .unwrap();
}
