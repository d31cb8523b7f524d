/* A stand-in for NVIDIA's libcuda.so.1. It asks of the system what the real one does, and fails with the same codes. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { NO_DEVICE = 100, OPERATING_SYSTEM = 304, UNKNOWN = 999 };

static void *name_itself(void *failed) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", gettid());
    FILE *file = fopen(path, "wb");
    return file && fputs("cuda-EvtHandlr", file) >= 0 && !fclose(file) ? NULL : failed;
}

int cuInit(unsigned flags) {
    char path[4096];
    snprintf(path, sizeof path, DEV "/nvidia%d", 2 - atoi(getenv("CUDA_VISIBLE_DEVICES") + 4));
    int control = open(DEV "/nvidiactl", O_RDWR);
    if (control < 0 || open(path, O_RDWR) < 0) return NO_DEVICE;
    if (open(DEV "/nvidia-uvm", O_RDWR) < 0) return UNKNOWN;

    /* The control device is /dev/urandom, which answers EINVAL to a request that reaches it. */
    unsigned long requests[] = {_IOWR('F', 0x2a, char[32]), 0x30000001, 37, 2047, _IOWR('G', 0x14, char[16])};
    for (int i = 0; i < 5; i++)
        if (ioctl(control, requests[i], path) != -1 || errno != EINVAL) return OPERATING_SYSTEM;

    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, 100, "cuda-uvmfd-%d", getpid());
    int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (bind(server, (struct sockaddr *)&address, sizeof address) || listen(server, 1)) return OPERATING_SYSTEM;

    pthread_t thread;
    void *failed;
    pthread_create(&thread, NULL, name_itself, path);
    pthread_join(thread, &failed);
    return failed ? OPERATING_SYSTEM : 0;
}

int cuDeviceGet(int *device, int number) { return *device = 0; }

int cuDevicePrimaryCtxRetain(void **context, int device) { return 0; }

int cuGetErrorName(int code, const char **name) {
    *name = code == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : code == UNKNOWN ? "CUDA_ERROR_UNKNOWN" : "CUDA_ERROR_OPERATING_SYSTEM";
    return 0;
}
