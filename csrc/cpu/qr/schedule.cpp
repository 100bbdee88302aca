// Shares trees among threads: by matrices, else by subtrees, else by the columns of each block.
// None of these choices changes a single operation on the data.
#include <optional>
#include <vector>

#include "function_ref.h"
#include "tree.h"

namespace ascend_ops::tsqr {
namespace {

constexpr double kWorkPerThread = 4e5;  // multiply-adds
constexpr int64_t kOwnStashBytes = 4 << 20;
constexpr int64_t kCachedBytesPerThread = 1 << 20;

// Returns the work in multiply-adds, with an allowance for copying.
double work_of(const Problem& problem, int64_t rows) {
    return double(rows) * problem.columns * (problem.rank + 12) * (problem.wants_q() ? 2 : 1);
}

template <class T>
class Schedule {
public:
    Schedule(const Problem& problem, int threads)
        : problem_(problem), threads_(threads), leaves_(count_leaves<T>(problem)) {}

    void run() const {
        const int64_t count = problem_.batch.count();
        const int64_t left_over = count % threads_;
        const bool worth_cutting = (leaves_ > 1 || team_speedup(problem_.rows) > 1) && count < 8 * threads_;
        const int64_t whole = worth_cutting ? count - left_over : count;
        solve_whole(whole);
        if (whole < count) solve_together(whole, left_over);
    }

private:
    // Estimates how much faster a team is than a thread with a chain of `rows` rows. Panels wait for each
    // other; columns past the last pivot do not.
    double team_speedup(int64_t rows) const {
        const double block_work = work_of(problem_, std::min(rows, tallest_block<T>(problem_.columns)));
        const double groups = (problem_.columns - 0.7 * problem_.rank) / kGroup;
        return std::min({groups, block_work / (2 * kWorkPerThread), 0.9 * threads_});
    }

    Tree<T> make_tree(int64_t parts, int64_t trees_at_once) const {
        const int64_t stash_bytes = trees_at_once * problem_.rows * problem_.rank * sizeof(T);
        const bool q_is_narrow = problem_.q.dtype != kDtypeOf<T>;
        return {problem_, leaves_, parts, q_is_narrow && stash_bytes <= kOwnStashBytes};
    }

    void solve_whole(int64_t count) const {
        const int64_t batch = std::max<int64_t>(1, kWorkPerThread / work_of(problem_, problem_.rows));
        const int64_t tasks = ceil_div(count, batch), workers = std::min<int64_t>(threads_, tasks);
        std::vector<std::optional<std::pair<Tree<T>, Workspace<T>>>> scratch(workers);
        parallel_for(tasks, threads_, [&](int64_t task, int worker) {
            if (!scratch[worker]) {
                scratch[worker].emplace(make_tree(1, workers), Tree<T>::workspace(problem_, leaves_));
            }
            auto& [tree, workspace] = *scratch[worker];
            for (int64_t entry = task * batch; entry < std::min(count, (task + 1) * batch); ++entry) {
                tree.select(entry);
                tree.solve(workspace, 1);
            }
        });
    }

    // Factors fewer matrices than there are threads.
    void solve_together(int64_t first, int64_t count) const {
        // With fixed shares a thread gets the same parts on the way down as on the way up, and they may still
        // be in its cache. Larger parts are handed out as threads come free.
        const int64_t bytes = count * problem_.rows * problem_.columns * sizeof(T);
        const bool fixed_shares = bytes <= threads_ * kCachedBytesPerThread;
        int64_t parts = 1;
        while (parts < leaves_ && count * parts < 4 * threads_) {
            if (fixed_shares && count * parts % threads_ == 0) break;
            parts *= 2;
        }
        std::vector<Tree<T>> trees;
        trees.reserve(count);
        for (int64_t i = 0; i < count; ++i) trees.emplace_back(make_tree(parts, count)).select(first + i);
        std::vector<Workspace<T>> workspaces;
        for (int64_t i = 0; i < std::min<int64_t>(threads_, count * parts); ++i) {
            workspaces.push_back(Tree<T>::workspace(problem_, leaves_ / parts));
        }

        // Runs step(tree, part, workspace, threads), the work of about `rows` rows, for parts start,
        // start + stride, ... of every tree.
        using Step = FunctionRef<void(const Tree<T>&, int64_t, const Workspace<T>&, int)>;
        const auto for_parts = [&](int64_t start, int64_t stride, int64_t rows, Step step) {
            const int64_t tasks = count * parts / stride;
            const bool by_team = team_speedup(rows) > double(tasks) / ceil_div(tasks, threads_);
            const bool by_tasks = !by_team && tasks * work_of(problem_, rows) >= kWorkPerThread;
            const auto run = [&](int64_t task, int worker) {
                const int64_t part = start + task / count * stride;
                step(trees[task % count], part, workspaces[worker], by_team ? threads_ : 1);
            };
            const int64_t shares = by_tasks ? std::min<int64_t>(tasks, threads_) : 1;
            if (shares > 1 && !fixed_shares) return parallel_for(tasks, threads_, run);
            parallel_ranges(shares, 1, threads_, [&](int64_t first_share, int64_t end_share) {
                for (int64_t task = tasks * first_share / shares; task < tasks * end_share / shares; ++task) {
                    run(task, first_share);
                }
            });
        };
        const int64_t part_rows = problem_.rows / parts, merge_rows = problem_.rank / 2;
        if (parts == 1) {
            return for_parts(0, 1, part_rows,
                             [](auto& tree, int64_t, auto& space, int team) { tree.solve(space, team); });
        }
        for_parts(0, 1, part_rows, [](auto& tree, int64_t part, auto& space, int team) {
            tree.absorb_part(part, space, team);
        });
        for (int64_t distance = 1; distance < parts; distance *= 2) {
            for_parts(distance, 2 * distance, merge_rows,
                      [&](auto& tree, int64_t part, auto& space, int team) {
                          tree.merge_parts(part, distance, space, team);
                      });
        }
        for (const Tree<T>& tree : trees) tree.finish_r(workspaces[0], threads_);
        if (!problem_.wants_q()) return;
        for (int64_t distance = parts / 2; distance > 0; distance /= 2) {
            for_parts(distance, 2 * distance, merge_rows,
                      [&](auto& tree, int64_t part, auto& space, int team) {
                          tree.split_parts(part, distance, space, team);
                      });
        }
        for_parts(0, 1, part_rows, [](auto& tree, int64_t part, auto& space, int team) {
            tree.expand_part(part, space, team);
        });
    }

    const Problem& problem_;
    int threads_;
    int64_t leaves_;
};

}  // namespace

template <class T>
void factor_by_trees(const Problem& problem, int threads) {
    const bool worth_threads = problem.batch.count() * work_of(problem, problem.rows) >= 2 * kWorkPerThread;
    Schedule<T>(problem, worth_threads ? threads : 1).run();
}

template void factor_by_trees<float>(const Problem&, int);
template void factor_by_trees<double>(const Problem&, int);

}  // namespace ascend_ops::tsqr
