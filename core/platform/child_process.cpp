#include "core/platform/child_process.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

namespace tensorstep {
namespace {

using namespace std::chrono_literals;

constexpr const char* kStart = "start a process";

/// The child's descriptors after the standard three.
constexpr int kSocket = 3;
constexpr int kLifeline = 4;
constexpr int kFile = 5;

class SpawnSettings {
public:
    SpawnSettings()
    {
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
        // In a group of its own, it can be killed with its descendants, and Ctrl+C is ours alone to handle.
        // Such a group may write to the terminal only if that cannot stop it.
        sigset_t blocked;
        ::sigemptyset(&blocked);
        ::sigaddset(&blocked, SIGTTOU);
        ::posix_spawnattr_init(&attributes);
        ::posix_spawnattr_setsigmask(&attributes, &blocked);
        ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    }

    ~SpawnSettings()
    {
        ::posix_spawnattr_destroy(&attributes);
        ::posix_spawn_file_actions_destroy(&actions);
    }

    SpawnSettings(const SpawnSettings&) = delete;
    SpawnSettings& operator=(const SpawnSettings&) = delete;

    void pass(const Descriptor& ours, int theirs)
    {
        // From above the child's numbers, so that placing one does not overwrite another.
        const Descriptor& copy = copies_.emplace_back(::fcntl(ours.number(), F_DUPFD_CLOEXEC, kFile + 1), kStart);
        ::posix_spawn_file_actions_adddup2(&actions, copy.number(), theirs);
    }

    posix_spawn_file_actions_t actions{};
    posix_spawnattr_t attributes{};

private:
    std::vector<Descriptor> copies_;
};

std::vector<std::string> environmentWith(const std::vector<Path>& libraryFolders)
{
    constexpr std::string_view kLoaderPath = "LD_LIBRARY_PATH=";
    std::vector<std::string> variables;
    std::string loaderPath(kLoaderPath);
    for (char** variable = environ; *variable != nullptr; ++variable) {
        (std::string_view(*variable).starts_with(kLoaderPath) ? loaderPath : variables.emplace_back()) = *variable;
    }
    for (const Path& folder : libraryFolders) {
        loaderPath += (loaderPath == kLoaderPath ? "" : ":") + folder.string();
    }
    if (loaderPath != kLoaderPath) {
        variables.push_back(loaderPath);
    }
    return variables;
}

std::vector<char*> pointersTo(std::vector<std::string>& texts)
{
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

/// Has the system kill the group when the pipe's last writer closes. Unlike PR_SET_PDEATHSIG, that follows the process
/// rather than a thread; unlike a watchdog in the child, it works on a child that is stopped or corrupt.
bool killOnHangUp(const Descriptor& readEnd, int group)
{
    return ::fcntl(readEnd.number(), F_SETOWN, -group) == 0 && ::fcntl(readEnd.number(), F_SETSIG, SIGKILL) == 0 &&
           ::fcntl(readEnd.number(), F_SETFL, O_ASYNC) == 0;
}

ChildEnding endingOf(int status)
{
    if (WIFEXITED(status)) {
        return {fmt::format("exited with status {}", WEXITSTATUS(status)), false, WEXITSTATUS(status)};
    }
    const int signal = WTERMSIG(status);
    if (::sigabbrev_np(signal) == nullptr) {
        return {fmt::format("was killed by signal {}", signal)};
    }
    const bool fromOutside = signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
    return {fmt::format("{} SIG{} ({})", fromOutside ? "was killed by" : "crashed with", ::sigabbrev_np(signal),
                        ::sigdescr_np(signal)),
            signal == SIGSEGV || signal == SIGBUS};
}

bool isTraced()
{
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "TracerPid:") {
    }
    int tracer = 0;
    return status >> tracer && tracer != 0;
}

} // namespace

ChildProcess::ChildProcess(const ChildLaunch& launch)
{
    std::array<int, 2> pipe{};
    requireSystem(::pipe2(pipe.data(), O_CLOEXEC) == 0, kStart);
    const Descriptor readEnd(pipe[0], kStart);
    lifeline_ = {pipe[1], kStart};
    Descriptor socket;
    std::tie(channel_, socket) = Channel::open();

    SpawnSettings settings;
    if (launch.output != nullptr) {
        settings.pass(*launch.output, STDOUT_FILENO);
        settings.pass(*launch.output, STDERR_FILENO);
    }
    settings.pass(socket, kSocket);
    settings.pass(readEnd, kLifeline);
    if (launch.file != nullptr) {
        settings.pass(launch.file->descriptor(), kFile);
    }
    ::posix_spawn_file_actions_addclosefrom_np(&settings.actions, kFile + (launch.file != nullptr ? 1 : 0));
    std::vector<std::string> arguments = launch.arguments;
    arguments.insert(arguments.begin(), launch.program.string());
    std::vector<std::string> environment = environmentWith(launch.libraryFolders);
    errno = ::posix_spawnp(&id_, launch.program.c_str(), &settings.actions, &settings.attributes,
                           pointersTo(arguments).data(), pointersTo(environment).data());
    requireSystem(errno == 0, kStart);
    // Until now the child has had nothing to do but read the channel, and would have ended with that.
    if (!killOnHangUp(readEnd, id_)) {
        end();
        fail("cannot tie a process to this one");
    }
}

ChildProcess::~ChildProcess()
{
    end();
}

bool ChildProcess::hasEnded() const
{
    // Left uncollected, it keeps its number from going to another process before `end` has used it.
    siginfo_t info{};
    return id_ == 0 || ::waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

ChildEnding ChildProcess::end()
{
    const int id = std::exchange(id_, 0);
    if (id == 0) {
        return {"ended"};
    }
    ::kill(-id, SIGKILL);
    ::kill(id, SIGKILL);
    for (auto pause = 50us; pause < 500ms; pause += pause / 2) {
        int status = 0;
        if (const int collected = ::waitpid(id, &status, WNOHANG); collected != 0) {
            return collected == id ? endingOf(status) : ChildEnding{"ended"};
        }
        std::this_thread::sleep_for(pause);
    }
    // A debugger holds on to it for as long as its user likes.
    std::thread([id] { ::waitpid(id, nullptr, 0); }).detach();
    return {"ended"};
}

Path programFolder()
{
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

Channel child::connectToParent()
{
    struct stat status{};
    require(::fstat(kSocket, &status) == 0 && S_ISSOCK(status.st_mode), "only TensorStep starts this program");
    ::fcntl(kSocket, F_SETFD, FD_CLOEXEC);
    // What is printed just before a crash matters most.
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    return Channel({kSocket, "reach TensorStep"});
}

FileSnapshot child::inheritedFile()
{
    return FileSnapshot(Descriptor(kFile, "read the library"));
}

void child::waitForDebugger(const std::string& subject)
{
    // Some systems let only its ancestors debug a process, unless it says otherwise.
    ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    fmt::print(stderr, "tensorstep: {} waits for a debugger: gdb -p {}\n", subject, ::getpid());
    while (!isTraced()) {
        std::this_thread::sleep_for(50ms);
    }
}

} // namespace tensorstep
