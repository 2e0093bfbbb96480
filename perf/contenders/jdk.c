/* The harness as the native methods of Jdk.java. A worker travels as a jlong. */
#include "harness.h"

#include <jni.h>
#include <stdint.h>

JNIEXPORT void Java_Jdk_open(JNIEnv *env, jclass type);
JNIEXPORT jint Java_Jdk_readThreads(JNIEnv *env, jclass type);
JNIEXPORT jint Java_Jdk_teams(JNIEnv *env, jclass type);
JNIEXPORT void Java_Jdk_awaitStart(JNIEnv *env, jclass type);
JNIEXPORT jlong Java_Jdk_enter(JNIEnv *env, jclass type, jint thread, jboolean checked);
JNIEXPORT jboolean Java_Jdk_next(JNIEnv *env, jclass type, jlong worker);
JNIEXPORT void Java_Jdk_work(JNIEnv *env, jclass type, jlong worker);

static struct bench_worker *unwrap(jlong worker)
{
    return (struct bench_worker *)(intptr_t)worker; /* NOLINT(performance-no-int-to-ptr) */
}

void Java_Jdk_open(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    bench_open(0);
}

jint Java_Jdk_readThreads(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    return bench_read_team_size() ? bench_job.threads : 0;
}

jint Java_Jdk_teams(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    return bench_job.teams;
}

void Java_Jdk_awaitStart(JNIEnv *env, jclass type)
{
    (void)env, (void)type;
    bench_await_start();
}

jlong Java_Jdk_enter(JNIEnv *env, jclass type, jint thread, jboolean checked)
{
    (void)env, (void)type;
    struct bench_worker *worker = bench_enter(thread);
    if (!checked)
        worker->watched = worker->id;
    return (intptr_t)worker;
}

jboolean Java_Jdk_next(JNIEnv *env, jclass type, jlong worker)
{
    (void)env, (void)type;
    return bench_next(unwrap(worker));
}

void Java_Jdk_work(JNIEnv *env, jclass type, jlong worker)
{
    (void)env, (void)type;
    bench_work(unwrap(worker));
}
