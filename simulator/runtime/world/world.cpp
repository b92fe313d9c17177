#include "world/world.h"

#include <cerrno>
#include <cstdio>

#include "acl/acl_base.h"
#include "base/events.h"
#include "base/settings.h"

namespace devval_sim {
namespace {

// Each PE touches nearly every page of the arena, so with this many, mapping them costs more than clearing
// them.
constexpr int kPesForHugePages = 16;

void make_robust(pthread_mutex_t& mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

}  // namespace

World::World(int n_pes, uint64_t seed, char* arena_end)
    : arena(reinterpret_cast<char*>(this) + round_up(sizeof(World), 64), arena_end),
      n_pes(n_pes),
      random(seed) {
    if (n_pes >= kPesForHugePages && settings.checked) arena.use_huge_pages();
    make_robust(lock);
    pes = static_cast<PeState*>(arena.allocate(n_pes * sizeof(PeState)));
    for (int pe = 0; pe < n_pes; ++pe) make_robust((new (&pes[pe]) PeState)->alive);
}

void World::end_all_waits(int status, const std::string& reason) {
    if (fatal_status.load() != 0) return;
    snprintf(fatal_reason, sizeof(fatal_reason), "%s", reason.c_str());
    fatal_status.store(status);
    ring_everyone();
}

void World::abandon(int pe, const std::string& reason) {
    if (fatal_status.load() != 0) return;
    write_event(text("{\"event\":\"gone\",\"culprit\":%d}", reported_pe(pe)), "");
    end_all_waits(ACL_ERROR_RT_SUSPECT_REMOTE_ERROR, text("PE %d %s", reported_pe(pe), reason.c_str()));
}

void World::ring_everyone() {
    for (int pe = 0; pe < n_pes; ++pe) pes[pe].bell.ring();
    progress.ring();
}

void World::renew_locks() {
    make_robust(lock);
    lock_waiters = 0;
    make_robust(pes[0].alive);
}

int reported_pe(int pe) { return world->n_pes == 1 ? settings.pe : pe; }

void WorldLock::acquire() {
    if (depth++ > 0) return;
    ++world->lock_waiters;
    const int outcome = pthread_mutex_lock(&world->lock);
    --world->lock_waiters;
    if (outcome == EOWNERDEAD) {
        pthread_mutex_consistent(&world->lock);
        world->abandon(world->lock_holder, "died");
    }
    world->lock_holder = my_pe;
}

void WorldLock::release() {
    if (--depth == 0) pthread_mutex_unlock(&world->lock);
}

}  // namespace devval_sim
