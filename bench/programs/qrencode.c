/* Makes QR codes of several sizes. */
#include "driver.h"

#include <qrencode.h>

void run_round(void)
{
    for (int i = 0; i < 24; i++) {
        char message[1024];
        snprintf(message, 20 + 30 * i, "%s", text + random_below(TEXT_SIZE / 2));
        QRcode *code = QRcode_encodeString(message, 0, i % 4, QR_MODE_8, 1);
        REQUIRE(code);
        record_bytes(code->data, code->width * code->width);
        QRcode_free(code);
    }
}
